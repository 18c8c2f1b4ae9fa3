# Has the node list stand in for PuppetDB.
return unless Papply::Workspace.exist?('node-list.json')

require_relative '../node-list'

module Papply
  # Whatever their source, so that the list knows who collects what before a site moves to it.
  Patch.required 'see what is collected' do
    require 'puppet/pops'
    override Puppet::Pops::Evaluator::Collectors::ExportedCollector do
      def initialize(_scope, _type, filter, *)
        super
        NodeList.note_collector(@type, filter)
      end
    end
  end

  Patch.required 'answer puppetdb_query() from the node list' do
    next unless NodeList::JOB[:queries]

    calls Puppet::Functions.singleton_class, create_loaded_function: 2
    calls Puppet::Pops::Loader::BaseLoader, set_entry: 3
    # Puppet's own loader is asked first, so this also wins over the function in PuppetDB's plugins.
    override Puppet::Pops::Loader::ModuleLoaders::AbstractPathBasedModuleLoader do
      def find(name, *)
        return super unless name.name == 'puppetdb_query' && name.type == :function

        function = Puppet::Functions.create_loaded_function(:puppetdb_query, self) do
          dispatch(:query) { param 'Variant[String[1], Array[Data, 1]]', :query }
          define_method(:query) { |query| NodeList.query(query) }
        end
        set_entry(name, function.new(nil, self), __FILE__)
      end
    end
  end

  Patch.required 'collect from the node list' do
    next unless NodeList::JOB[:collects]

    require 'puppet/parser/compiler'
    calls Puppet::Settings, patch_value: 3
    calls Puppet::Parser::Compiler, resources: 0, catalog: 0, collections: 0
    calls Puppet::Parser::Resource, collector_id: 0, uniqueness_key: 0, evaluated?: 0

    override Puppet::Resource.indirection.singleton_class do
      def search(type, *options)
        filter, scope = options.first&.values_at(:filter, :scope)
        scope ? NodeList.collect(type, filter, scope) : super
      end
    end

    override Puppet::Parser::Compiler do
      def add_resource(_scope, resource, *)
        NodeList.make_way(resource, self)
        super
      end
    end

    # Its hook would also send facts and catalogs to PuppetDB.
    override(Puppet.settings.setting(:storeconfigs).singleton_class) { def handle(*) end }
  end
  Puppet.settings.patch_value(:storeconfigs, true, :cli) if NodeList::JOB[:collects]
end
