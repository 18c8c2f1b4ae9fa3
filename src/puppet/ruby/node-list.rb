# Asks papply what the node list has. See ../list-link.ts.
require_relative 'entry'
require_relative 'workspace'

module Papply
  module NodeList
    # `collects` and `queries` say which of the two the list is to answer, and `kept` is for an Entry.
    JOB = Workspace.json('node-list.json', symbolize_names: true)

    # A row lacks fields that PuppetDB would give. To read one is an error, where undef would pass for the truth.
    module Partial
      CHECKS = {}.compare_by_identity

      def [](key)
        CHECKS[self]&.call(key)
        super
      end

      def fetch(key, *)
        CHECKS[self]&.call(key)
        super
      end
    end

    @asks = []
    @exporters = {}
    @seen = {}
    # By type, each collected resource under each of its names.
    @collected = {}

    class << self
      # By each collected resource's name, the machine that it is from.
      attr_reader :exporters

      # Each collector and query so far.
      def asks
        Secrets.hide(@asks)
      end

      def note_collector(type, filter)
        @asks |= [collector(type, filter)]
      end

      # Puppet asks again in each pass, and has all of the answer after the first.
      def collect(type, filter, scope)
        ask = collector(type, filter)
        return [] if @seen[ask]

        @seen[ask] = true
        kind = Puppet::Pops::Evaluator::Runtime3ResourceSupport.find_resource_type(scope, type)
        found = request(ask: ask).fetch('exports').map { |export| resource_of(export, kind, scope) }
        present = found.empty? ? [] : scope.compiler.resources.select { |each| each.type == type }
        owners = present.flat_map { |each| Entry.names_of(each).product([each]) }.to_h
        found.select { |each| first?(each, owners) }
      end

      def query(query)
        ask = { query: Entry.plain(query) }
        @asks |= [ask]
        entity, rows, shape = request(ask: ask).values_at('entity', 'rows', 'shape')
        rows.each do |row|
          about = { entity: entity, row: row.slice('name', 'title') }
          guard(row, shape, []) { |path| request(lacking: { **about, path: path }) }
        end
      end

      # A defined type can declare a resource after one of that name was collected. This machine's own comes first.
      def make_way(resource, compiler)
        return if resource.collector_id || !@collected.key?(resource.type)

        Entry.names_of(resource).filter_map { |name| @collected[resource.type].delete(name) }.each do |collected|
          next if (collected.evaluated? && !collected.builtin_type?) || !exporters.delete(collected.ref)

          warn_of(collected, resource)
          compiler.catalog.remove_resource(collected)
          compiler.resources.delete_if { |each| each.equal?(collected) }
          compiler.collections.each { |collector| collector.collected.delete(collected.ref) }
        end
      end

      private

      def collector(type, filter)
        native = !type.include?('::') && !Puppet::Type.type(type.downcase).nil?
        { type: type, filter: filter && with_exact(Entry.plain(filter)), native: native }
      end

      def with_exact(filter)
        left, operator, right = filter
        %w[and or].include?(operator) ? [with_exact(left), operator, with_exact(right)] : [*filter, *Entry.exact(right)]
      end

      def request(message)
        answer = Workspace.ask('node-list.sock', { certname: Puppet[:certname], **message })
        answer.key?('error') ? raise(Puppet::Error, answer['error']) : answer
      end

      def resource_of(export, kind, scope)
        certname, title = export.values_at('certname', 'title')
        given = export['parameters'].merge(export.fetch('exact', {}).transform_values { |json| JSON.parse(json) })
        parameters = given.map { |name, value| Puppet::Parser::Resource::Param.new(name: name, value: value) }
        Puppet::Parser::Resource.new(kind, title, parameters: parameters, scope: scope).tap do |resource|
          resource.collector_id = "#{certname}|#{resource.type}|#{title}"
          resource.file = "exported by #{certname}"
        end
      end

      # Puppet would stop at a duplicate, so that one machine could stop all that collect from it.
      def first?(resource, owners)
        names = Entry.names_of(resource)
        owner = owners.values_at(*names).compact.first
        warn_of(resource, owner) if owner && owner.collector_id != resource.collector_id
        return false if owner

        names.each { |name| owners[name] = (@collected[resource.type] ||= {})[name] = resource }
        exporters[resource.ref] = resource.collector_id[/[^|]*/]
      end

      def warn_of(duplicate, owner)
        other = owner.collector_id ? "#{owner.ref}, #{owner.file}" : "this machine's own #{owner.ref}"
        Puppet.warning("#{duplicate.ref}, #{duplicate.file}, is left out, since it duplicates #{other}.")
      end

      def guard(value, shape, path, &on_lack)
        return unless shape.is_a?(Hash) && value.is_a?(Hash)

        value.each { |key, inner| guard(inner, shape[key], [*path, *key.split('.')], &on_lack) }
        return if shape['*']

        check = ->(key) { on_lack.call([*path, key]) if key.is_a?(String) && !shape.key?(key) }
        Partial::CHECKS[value.extend(Partial)] = check
      end
    end
  end
end
