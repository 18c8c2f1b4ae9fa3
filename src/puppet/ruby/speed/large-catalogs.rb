# Follows tweaks.rb in a run. These spare Puppet work that grows with the catalog.

# Each concat fragment asks for the list of all resources, which the catalog builds anew from its keys. Keep it until it changes.
Papply::Patch.speed do
  require 'puppet/resource/catalog'
  # The three methods below and the constructor are all that change the keys.
  uses = source_of(Puppet::Resource::Catalog, :resources).scan(/@resources(?:\.\w+| =)/).uniq.sort
  expect uses == ['@resources =', '@resources.collect', '@resources.delete', '@resources.index', '@resources.insert', '@resources.map']
  override Puppet::Resource::Catalog do
    def resources
      (@papply_resources ||= super).dup
    end

    %i[add_resource_to_table remove_resource clear].each do |name|
      define_method(name) do |*arguments|
        @papply_resources = nil
        super(*arguments)
      ensure
        @papply_resources = nil
      end
    end
  end
end

# The same fragments then look up their type once for each resource, with a lock and a new string each time.
Papply::Patch.speed do
  require 'puppet/type'
  expect source_of(Puppet::Type.singleton_class, :type).include?('return @types[name] if @types.include? name')
  override Puppet::Type.singleton_class do
    def type(name)
      (@types && @types[name]) || super
    end
  end
end

# last_run_report.yaml is written twice: the first save says ignore_cache, where it means ignore_cache_save.
Papply::Patch.speed do
  require 'puppet/configurer'
  expect source_of(Puppet::Configurer, :send_report).match?(/ignore_cache: true.*\s+ensure\s+.*ignore_terminus: true/)
  override Puppet::Transaction::Report.indirection.singleton_class do
    def save(report, key = nil, options = {})
      super(report, key, options[:ignore_cache] ? options.merge(ignore_cache_save: true) : options)
    end
  end
end

# Each resource works out the list of its type's attributes several times. Attributes are only ever added to a type.
Papply::Patch.speed do
  expect source_of(Puppet::Type.singleton_class, :allattrs).match?(/ key_attributes \| \(parameters & \[:provider\]\) \| properties\.collect[^\n]* \| parameters \| metaparams$/)
  shared = Puppet::Type.class_variable_get(:@@metaparams)
  override Puppet::Type.singleton_class do
    define_method(:allattrs) do
      count = @parameters.to_a.size + properties.size + shared.size
      @papply_attributes = [count, super()] unless @papply_attributes&.first == count
      @papply_attributes.last.dup
    end
  end
end
