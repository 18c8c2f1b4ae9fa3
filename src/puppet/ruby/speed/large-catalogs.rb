# Follows tweaks.rb in a run. These spare Puppet work that grows with the catalog.

# Each concat fragment asks for the list of all resources, which the catalog builds anew from its keys. Keep it until it changes.
if offers?('puppet/resource/catalog')
  changers = { add_resource_to_table: 3, remove_resource: -1, clear: -1 }
  # Those three and the constructor are all that change the keys.
  known = source_of(Puppet::Resource::Catalog, :resources).scan(/@resources(?:\.\w+| =)/).uniq.sort
  if known == ['@resources =', '@resources.collect', '@resources.delete', '@resources.index', '@resources.insert', '@resources.map']
    tweak(Puppet::Resource::Catalog, changers.merge(resources: 0)) do
      def resources
        (@papply_resources ||= super).dup
      end

      changers.each_key do |name|
        define_method(name) do |*arguments|
          @papply_resources = nil
          super(*arguments)
        ensure
          @papply_resources = nil
        end
      end
    end
  end
end

# The same fragments then look up their type once for each resource, with a lock and a new string each time.
if offers?('puppet/type') && source_of(Puppet::Type.singleton_class, :type).include?('return @types[name] if @types.include? name')
  tweak(Puppet::Type.singleton_class, { type: 1 }) do
    def type(name)
      (@types && @types[name]) || super
    end
  end
end

# last_run_report.yaml is written twice: the first save says ignore_cache, where it means ignore_cache_save.
if offers?('puppet/configurer') && source_of(Puppet::Configurer, :send_report).match?(/ignore_cache: true.*\s+ensure\s+.*ignore_terminus: true/)
  tweak(Puppet::Transaction::Report.indirection.singleton_class, { save: -2 }) do
    def save(report, key = nil, options = {})
      super(report, key, options[:ignore_cache] ? options.merge(ignore_cache_save: true) : options)
    end
  end
end

# Each resource works out the list of its type's attributes several times. Attributes are only ever added to a type.
if Puppet::Type.class_variable_defined?(:@@metaparams) &&
   source_of(Puppet::Type.singleton_class, :allattrs).match?(/ key_attributes \| \(parameters & \[:provider\]\) \| properties\.collect[^\n]* \| parameters \| metaparams$/)
  shared = Puppet::Type.class_variable_get(:@@metaparams)
  tweak(Puppet::Type.singleton_class, { allattrs: 0 }) do
    define_method(:allattrs) do
      count = @parameters.to_a.size + properties.size + shared.size
      @papply_attributes = [count, super()] unless @papply_attributes&.first == count
      @papply_attributes.last.dup
    end
  end
end

# An ERB template is turned into Ruby anew for each resource that uses it. It is still evaluated each time.
if source_of(Puppet::Util.singleton_class, :create_erb).match?(/def create_erb\(content\)\s+ERB\.new\(content, trim_mode: '-'\)\s+end/)
  templates = {}
  tweak(Puppet::Util.singleton_class, { create_erb: 1 }) do
    define_method(:create_erb) { |text| (templates[[text.dup, text.encoding]] ||= super(text)).dup }
  end
end
