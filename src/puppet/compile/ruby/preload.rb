# Loads into the parent what its forks had to load, so that later ones start with it. No node's result may depend on that,
# so the site's manifests are only parsed, and only Puppet's own Ruby is loaded. A module's Ruby could change what another
# node's code finds, and its type aliases would have Puppet import site.pp outside a compile, without the parameters' types.
module Papply
  module Preload
    OWN_LIBRARY = File.dirname(Puppet.method(:initialize_settings).source_location.first)
    Parser = Puppet::Pops::Parser::EvaluatingParser

    @noted = []
    @preloaded = Set.new
    @parsed = {}

    class << self
      attr_reader :noted, :parsed

      def loaded
        types = []
        Puppet::Type.eachtype { |type| types << ['type', type.name.to_s] }
        libraries = $LOADED_FEATURES.select { |file| file.start_with?(OWN_LIBRARY) }.map { |file| ['library', file] }
        (types + libraries + noted).reject { |item| @preloaded.include?(item) }
      end

      def load_all(loaded)
        loaded.each do |kind, *details|
          send("load_#{kind}", *details) if @preloaded.add?([kind, *details])
        rescue StandardError, ScriptError
          # The fork that needs it meets the same error, and reports it.
          next
        end
        noted.clear
      end

      private

      def load_library(file)
        require file
      end

      def load_type(name)
        Puppet::Type.type(name) if File.file?("#{OWN_LIBRARY}/puppet/type/#{name}.rb")
      end

      def load_provider(type)
        load_type(type)&.defaultprovider
      end

      def load_file(file, is_template)
        (is_template ? Parser::EvaluatingEppParser : Parser).new.parse_file(file)
      end

      def load_listing(folder, options)
        Sources.listing(folder, options)
      end

      def load_entry(kind, name)
        Puppet.lookup(:loaders).puppet_system_loader.load_typed(Puppet::Pops::Loader::TypedName.new(kind.to_sym, name))
      end
    end

    Patch.speed do
      override Parser do
        def parse_file(file)
          item = ['file', file.to_s, is_a?(Parser::EvaluatingEppParser)]
          Preload.parsed[item] ||= super.tap { Preload.noted << item }
        end
      end
    end

    Patch.speed do
      loader = Puppet::Pops::Loader::ModuleLoaders::AbstractPathBasedModuleLoader
      calls Puppet::Pops::Loaders, puppet_system_loader: 0
      calls Puppet::Pops::Loader::TypedName, type: 0, name: 0
      override loader do
        def find(*arguments)
          name = arguments.first
          own = equal?(Puppet.lookup(:loaders) { nil }&.puppet_system_loader)
          super.tap { |entry| Preload.noted << ['entry', name.type.to_s, name.name] if own && entry&.value }
        end
      end
    end

    # For each resource, Puppet asks every module anew whether its type is written in Ruby.
    Patch.speed do
      override Puppet::Pops::Evaluator::Runtime3ResourceSupport.singleton_class do
        def find_builtin_resource_type(scope, name)
          (@papply_types ||= {}).fetch(name) { @papply_types[name] = super }
        end
      end
    end
  end
end
