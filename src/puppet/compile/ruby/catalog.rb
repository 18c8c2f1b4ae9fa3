# The question "catalog". See ../catalog.ts for the answer.
module Papply
  # How puppetlabs-concat finds the file of a fragment.
  module Concat
    module_function

    def files(resources)
      resources.flat_map { |file| [file.title, file[:path], *file[:tag]].map { |key| [key, file] } }.to_h
    end

    def file_of(fragment, files)
      files.values_at(*[fragment[:target], *fragment[:tag]].compact).compact.first
    end
  end

  class Catalog
    # For these types, a parameter that is no property says only how to do the work.
    WELL_KNOWN = %w[File Service Package User Group Exec].freeze

    def initialize(node)
      facts = node.facts.values
      @windows = [facts['kernel'], (facts['os']['family'] if facts['os'].is_a?(Hash))].any? { |name| name.to_s.casecmp?('windows') }
      @catalog = Puppet::Parser::Compiler.compile(node)
      @resources = @catalog.resources
      @concat_files = Concat.files(@resources.select { |resource| resource.type == 'Concat_file' })
      @faults = []
    end

    def describe(check)
      resources = @resources.map { |resource| describe_resource(resource) }
      graph = Graph.new(@catalog, @resources, @windows) if check
      faults = @faults.map { |fault| Values.text(fault) } + (graph&.faults || [])
      entry = CheckedEntry.of(@catalog) if NodeList::JOB[:collects]
      { resources: resources, inert: inert, faults: faults, refreshing: graph&.refreshing, gaps: Gaps.all, entry: entry }
    end

    def describe_resource(resource)
      # What an exported defined type contains is worked out only where it is collected.
      container = type_of(resource).nil? && !resource.exported?
      sources = Sources.new(resource, file_paths) if !container && resource.include?(:source)
      deferreds = Deferreds.new(resource) unless container
      @faults.push(*sources&.fault, *deferreds&.faults)
      parameters = resource.keys.to_h { |name| [name, Values.plain(resource[name])] }.compact
      {
        type: resource.type, title: Values.text(resource.title), container: container, exported: resource.exported? || false,
        parameters: parameters, hidden: hidden(resource), sources: sources&.files, deferredFiles: deferreds&.files || {},
        file: resource.file, line: resource.line
      }
    end

    private

    def file_paths
      @file_paths ||= @resources.select { |each| each.type == 'File' && !each.exported? }.map { |file| Sources.path_of(file) }
    end

    # Nil for a class, a defined type or a stage.
    def type_of(resource)
      (@types ||= {}).fetch(resource.type) do |name|
        @types[name] = (resource.resource_type if name != 'Stage' && resource.resource_type.is_a?(Class))
      end
    end

    def hidden(resource)
      type = type_of(resource)
      names = resource.keys.select { |name| Values.sensitive?(resource[name]) || type&.attrclass(name)&.method_defined?(:is_sensitive) }
      file = (Concat.file_of(resource, @concat_files) if resource.type == 'Concat_fragment') || resource
      no_diff = %w[false no].include?(file[:show_diff].to_s) || (names | resource.sensitive_parameters).include?(:source)
      names | resource.sensitive_parameters | (no_diff ? %i[content value] : [])
    end

    # By type, the parameters whose change makes no event, and so refreshes nothing.
    def inert
      @types.compact.to_h do |name, type|
        how = WELL_KNOWN.include?(name) ? type.parameters - %i[name path source recurse purge] : []
        [name, Puppet::Type.metaparams + how]
      end
    end
  end

  QUESTIONS['catalog'] = lambda do |node, arguments|
    Sources.working_copy = File.realpath(arguments['checkout'])
    Catalog.new(node).describe(arguments['check'])
  end

  # The folder of each module, by its name.
  QUESTIONS['modules'] = ->(node, _) { node.environment.modules.to_h { |mod| [mod.name, mod.path] } }
end
