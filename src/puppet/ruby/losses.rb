# Finds what a catalog would take away from this machine, by a purge or from a concat file. It asks the resources
# themselves, which changes them and the catalog, so it is for a process that will apply nothing.
require 'open3'

module Papply
  class Losses
    # What would go, the type that would have declared it (nil if unknown), the purge that takes it, and its file.
    Loss = Struct.new(:name, :type, :purge, :path)

    class << self
      # The resources that remove whatever is not declared. A concat file counts as one.
      def purges_in(catalog)
        catalog.resources.select { |resource| purges?(resource) && !resource[:noop] && !resource.deleting? }
      end

      # Leaves out the files that are still as their package brought them.
      def unpackaged(losses)
        defaults = losses.filter_map(&:path).each_slice(500).flat_map { |paths| package_defaults(paths) }.to_set
        losses.reject { |loss| defaults.include?(loss.path&.b) }
      end

      private

      # Such as a file's purge, or a user's purge_ssh_keys.
      def purges?(resource)
        return resource[:replace] != false if resource.type == :concat_file

        values = resource.parameters.filter_map { |name, given| given.value.to_s if name.start_with?('purge') }
        (values - ['', 'false', '[]']).any?
      end

      def package_defaults(paths)
        owned = Open3.capture3('dpkg-query', '--search', *paths).first.b.scan(%r{^(\S+): (/.*)$})
        return [] if owned.empty?

        changed, _, status = Open3.capture3('dpkg', '--verify', *owned.map(&:first).uniq)
        status.success? ? owned.map(&:last) - changed.b.scan(%r{/.*}) : []
      rescue Errno::ENOENT
        # With no dpkg to vouch for a file, it counts.
        []
      end
    end

    def initialize(catalog)
      @catalog = catalog
      @failed = []
    end

    def of(purges)
      # As in a run, these join the catalog first, so that a purged folder keeps a concat's file.
      made = @catalog.resources.to_h { |resource| [resource, generated(resource, :generate)] }
      purges.flat_map { |purge| purge.type == :concat_file ? lost_lines(purge) : purged(purge, made[purge]) }
    end

    private

    def purged(purge, made)
      gone = (made + generated(purge, :eval_generate)).select(&:deleting?)
      return [Loss.new("what #{purge.ref} purges (could not be checked)", nil, purge)] if @failed.include?(purge)

      gone.map { |each| Loss.new(each.ref, each.type.to_s, purge, (each[:path] if each.type == :file)) }
    end

    def generated(resource, method)
      return [] unless resource.respond_to?(method)

      made = [resource.public_send(method)].flatten.compact.uniq(&:ref)
      made.reject { |each| @catalog.resource(each.ref) }.each { |each| @catalog.add_resource(each) }
    rescue StandardError
      # It may well work in the run, once other resources have been applied.
      @failed << resource
      []
    end

    def lost_lines(concat)
      loses_lines?(concat) ? [Loss.new("lines of #{concat[:path]}", 'concat_fragment', concat, concat[:path])] : []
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
