# Finds what a catalog would take away from this machine, by a purge or from a concat file. It asks the resources
# themselves, which changes them and the catalog, so it is for a process that will apply nothing.
module Papply
  class Losses
    # What would go, the type that would have declared it, and the manifest that purges it.
    Loss = Struct.new(:name, :type, :file)

    def initialize(catalog)
      @catalog = catalog
    end

    def all
      declared = @catalog.resources.reject { |resource| resource[:noop] || resource.deleting? }
      # As in a run, these join the catalog first, so that a purged folder keeps a concat's file.
      made = @catalog.resources.to_h { |resource| [resource, generated(resource, :generate)] }
      purged = declared.select { |resource| purges?(resource) }.flat_map do |purge|
        (made[purge] + generated(purge, :eval_generate)).select(&:deleting?).map do |resource|
          Loss.new(resource.ref, resource.type.to_s, purge.file)
        end
      end
      shorter = declared.select { |resource| resource.type == :concat_file && loses_lines?(resource) }
      purged + shorter.map { |concat| Loss.new("lines of #{concat[:path]}", 'concat_fragment') }
    end

    private

    # Such as a file's purge, or a user's purge_ssh_keys.
    def purges?(resource)
      values = resource.parameters.filter_map { |name, given| given.value.to_s if name.start_with?('purge') }
      (values - ['', 'false', '[]']).any?
    end

    def generated(resource, method)
      return [] unless resource.respond_to?(method)

      made = [resource.public_send(method)].flatten.compact.uniq(&:ref)
      made.reject { |each| @catalog.resource(each.ref) }.each { |each| @catalog.add_resource(each) }
    rescue StandardError
      # The run fails this resource in the same way, says why, and purges nothing for it.
      []
    end

    def loses_lines?(concat)
      return false unless File.file?(concat[:path])

      (File.binread(concat[:path]).lines(chomp: true) - concat.should_content.b.lines(chomp: true)).any?
    rescue StandardError
      # A fragment may be readable only later in the run.
      true
    end
  end
end
