# Finds the files behind a resource's `source`, as far as they come with the code.
module Papply
  module Sources
    # With others, such as a package's, Puppet may never read it.
    MUST_EXIST = %w[File Concat_fragment].freeze

    module_function

    # Those that exist, in their order. Nil if one that Puppet would try lies elsewhere, as on the machine or a server.
    def of(resource)
      paths = [resource[:source]].flatten.compact.map { |source| path_of(source) }
      return if paths.empty?

      found = paths.take_while(&:itself).select { |path| File.exist?(path) }
      return if found.empty? && paths.include?(nil)

      resource[:sourceselect].to_s == 'all' ? found : found.first(1)
    end

    def fault(resource, found)
      return unless found&.empty? && MUST_EXIST.include?(resource.type) && resource[:ensure].to_s != 'absent'

      "#{resource.ref} has a source that does not exist: #{[resource[:source]].flatten.join(', ')}"
    end

    def path_of(source)
      return unless source.is_a?(String)

      name, rest = source.match(%r{\Apuppet:/+(?<=///|:/)modules/([^/]+)/?(.*)\z}m)&.captures
      return File.join(Puppet.lookup(:current_environment).module(name)&.path || File::NULL, 'files', rest) if name

      local = source.sub(%r{\Afile:(//)?}, '')
      local if local.start_with?('/') && Checkout.named_inside?(local)
    end
  end
end
