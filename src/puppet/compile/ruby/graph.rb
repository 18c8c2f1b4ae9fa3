# Takes a catalog as far as a run does before it changes anything: checks the parameters, and orders the resources.
module Papply
  class Graph
    # An error in here passes for a fault of the catalog, so Puppet's own changes must show first.
    Patch.required 'order the resources' do
      calls Puppet::Resource::Catalog, add_resource: 1, each_edge: 0, add_edge: 2, relationship_graph: 1
      calls Puppet::Graph::RelationshipGraph, find_cycles_in_graph: 0, paths_in_cycle: 1
      calls Puppet::Graph::SequentialPrioritizer, initialize: 0
    end

    # Why a run would fail.
    attr_reader :faults

    def initialize(catalog, resources, windows)
      @windows = windows
      @faults = []
      @numbers = {}.compare_by_identity
      @count = resources.size
      @graph = Node.with_own_facts { build(catalog, resources) }
    rescue StandardError => e
      @faults << Values.text(e.message)
    end

    # Who sends a refresh to whom, and who then does more than pass it on. A resource is its place in the catalog's list.
    def refreshing
      edges = (@graph&.edges || []).select { |edge| edge.callback && edge.target.respond_to?(edge.callback) } + @fragments.to_a
      acting = @numbers.keys.select { |resource| acts?(resource) }
      { edges: edges.map { |edge| [number(edge.source), number(edge.target)] }, acting: acting.map { |resource| number(resource) } }
    end

    private

    def build(catalog, resources)
      Folders.as_root = true
      ral = Puppet::Resource::Catalog.new(catalog.name, catalog.environment_instance).tap { |each| each.host_config = false }
      made = resources.each_with_index.reject { |resource, _| resource.exported? }.to_h do |resource, index|
        [resource.ref, convert(resource, ral).tap { |converted| @numbers[converted] = index }]
      end
      ral.add_resource(*made.values)
      catalog.each_edge { |edge| ral.add_edge(*made.values_at(edge.source.ref, edge.target.ref)) if made[edge.source.ref] && made[edge.target.ref] }
      @fragments = fragment_edges(made.values)
      ral.relationship_graph(Puppet::Graph::SequentialPrioritizer.new).tap { |graph| note_cycles(graph) }
    end

    def convert(resource, ral)
      validation = Validation.new(resource, @windows)
      made = validation.convert(ral)
      @faults.push(*validation.fault)
      Preload.noted << ['provider', made.type.to_s] if made.provider
      made
    end

    def note_cycles(graph)
      graph.find_cycles_in_graph.each do |cycle|
        @faults << Values.text("There is a dependency cycle: #{graph.paths_in_cycle(cycle).first.join(' => ')}")
      end
    end

    # A fragment changes nothing itself: its file does.
    def fragment_edges(resources)
      files = Concat.files(resources.select { |each| each.type == :concat_file })
      resources.select { |each| each.type == :concat_fragment }.filter_map do |fragment|
        file = Concat.file_of(fragment, files)
        Puppet::Relationship.new(fragment, file) if file
      end
    end

    def acts?(resource)
      case resource.type
      when :anchor then false
      when :package then resource[:reinstall_on_refresh] == :true
      when :service then resource.should(:ensure) != :stopped
      else resource.respond_to?(:refresh)
      end
    end

    def number(resource)
      @numbers[resource] ||= (@count += 1)
    end
  end
end
