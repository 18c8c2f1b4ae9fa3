# Loads into the parent the code that its forks had to load, so that later ones start with it. Nothing is run here:
# a class is only parsed, and a function only defined, so the parent learns nothing of any node.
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
        Puppet::Type.type(name)
      end

      def load_provider(type)
        Puppet::Type.type(type).defaultprovider
      end

      def load_file(file, is_template)
        (is_template ? Parser::EvaluatingEppParser : Parser).new.parse_file(file)
      end

      def load_listing(folder, options)
        Sources.listing(folder, options)
      end

      def load_entry(loader, kind, name)
        Puppet.lookup(:loaders)[loader].load_typed(Puppet::Pops::Loader::TypedName.new(kind.to_sym, name))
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
      calls loader, loader_name: 0
      calls Puppet::Pops::Loader::TypedName, type: 0, name: 0
      override loader do
        def find(*arguments)
          name = arguments.first
          super.tap { |entry| Preload.noted << ['entry', loader_name, name.type.to_s, name.name] if entry&.value }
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
