# The question "lookup". See ../lookup.ts for the answer.
# It compiles, and asks Hiera just when the code does, since a hierarchy can use any variable that is set by then.
require 'yaml'

module Papply
  class Lookup
    Hiera = Puppet::Pops::Lookup
    # One lookup in Hiera. `by` is the class or other resource whose code asked, if any did.
    Use = Struct.new(:by, :automatic, :file, :line, :merge, :merge_from, :found, :value, :levels, :secret, keyword_init: true)

    def initialize(node, arguments)
      @node = node
      @key, @merge, @reveal = arguments.values_at('key', 'merge', 'reveal')
      @root, *@parts = Hiera::LookupKey.new(@key).to_a
      @uses = []
      watch_hiera
    end

    def answer
      compiler = Puppet::Parser::Compiler.new(@node)
      failure = compile(compiler)
      raise @error if @error

      @uses << compiler.with_context_overrides { ask(Hiera::Invocation.new(widest_scope(compiler)), nil) } if @uses.empty?
      @redactor = Redactor.new(@reveal)
      parameter = class_parameter(compiler.catalog)
      uses = @uses.map { |use| describe(use) }.uniq
      { uses: uses, parameter: parameter, failure: failure, **hints(compiler.catalog) }
    end

    # Called for each lookup of the compile.
    def record(key, invocation, merge)
      return if @in_own_lookup || Hiera::Invocation.current || !key.include?(@root) || Hiera::LookupKey.new(key).root_key != @root

      automatic = caller_locations(1, 8).any? { |frame| frame.base_label == 'inject_external_parameters' }
      scope = invocation.scope
      file, line = automatic ? [scope.source.file, scope.source.line] : Puppet::Pops::PuppetStack.top_of_stack
      @uses << ask(invocation.dup, merge, by: scope.resource&.ref, automatic: automatic, file: file, line: line)
    rescue StandardError => e
      # Such as a --merge that does not suit the value, which is no fault of the catalog's.
      @error ||= e
    end

    private

    def watch_hiera
      lookup = self
      Patch.required "follow Hiera's lookups" do
        calls Hiera::LookupAdapter, lookup_lookup_options: 2
        # `record` knows a class's parameter by this caller.
        method_of Puppet::Resource::Type, :inject_external_parameters
        expect Hiera::Invocation.new(nil, {}, {}, true).instance_variable_get(:@explainer), 'Hiera explains in another way'

        override Hiera::LookupAdapter do
          define_method(:lookup) do |key, invocation, merge, *rest|
            lookup.record(key, invocation, merge)
            super(key, invocation, merge, *rest)
          end
        end

        override Hiera::Invocation do
          def papply_explain
            @explainer = Hiera::Explainer.new
          end
        end
      end
    end

    # A catalog that does not compile is a common reason to ask, so the answer still has what was seen until then.
    def compile(compiler)
      compiler.compile
      nil
    rescue StandardError => e
      Values.message(e)
    end

    def widest_scope(compiler)
      block = compiler.catalog.resources.find { |resource| resource.type == 'Node' }
      (block && compiler.topscope.class_scope(block.source)) || compiler.topscope
    end

    def ask(invocation, own_merge, **who)
      @in_own_lookup = true
      adapter = invocation.lookup_adapter
      key = Hiera::LookupKey.new(@key)
      options = invocation.lookup(key) { adapter.lookup_lookup_options(key, invocation) } || {}
      from, merge = { flag: @merge, code: own_merge, lookup_options: options['merge'] }.find { |_, each| each }
      # A level has its value as it was before convert_to made it Sensitive.
      how = { merge: merge, merge_from: from, secret: [*options['convert_to']].first.to_s.include?('Sensitive') }
      explainer = invocation.papply_explain
      found = catch(:no_such_key) { [adapter.lookup(@key, invocation, @merge || own_merge)] }
      Use.new(**who, **how, found: !found.nil?, value: found&.first, levels: Levels.of(explainer.to_hash))
    ensure
      @in_own_lookup = false
    end

    def describe(use)
      levels = use.levels.map { |level| level[:outcome] == 'found' ? with_value_shown(level, use.secret) : level }
      {
        by: use.by, automatic: use.automatic || false, file: use.file, line: use.line, merge: strategy(use.merge),
        mergeFrom: use.merge_from, result: (result(use.value) if use.found), levels: levels
      }
    end

    def with_value_shown(level, secret)
      value = @parts.reduce(level[:value]) { |whole, part| whole.is_a?(Hash) ? whole.fetch(part, whole) : whole }
      level.merge(secret ? { value: @redactor.hide(value), written: nil } : { value: @redactor.of(value), written: @redactor.of(level[:written]) })
    end

    def strategy(merge)
      return merge.class.key.to_s if merge.is_a?(Puppet::Pops::MergeStrategy)

      (merge.is_a?(Hash) ? merge['strategy'] : merge || 'first').to_s
    end

    # With Ruby's own YAML, since JavaScript would not tell 2.0 from 2.
    def result(value)
      shown = @redactor.of(value)
      { value: shown, yaml: yaml(shown) }
    end

    def yaml(value)
      return '~' if value.nil?
      # Ruby would quote these, although they need it no more than any word does.
      return value if value == Redactor::HIDDEN || (value.is_a?(String) && value.match?(%r{\A/[\w./-]*\z}))

      # A copy, since what occurs twice would become an alias.
      copy = JSON.parse(JSON.generate(value, max_nesting: false), max_nesting: false)
      YAML.dump(copy, line_width: -1).sub(/\A---\s/, '').delete_suffix("\n...\n").chomp
    end

    # What the class got, if the key is a parameter of one in the catalog.
    def class_parameter(catalog)
      name, _, parameter = @key.rpartition('::')
      resource = catalog.resource('Class', name) if name.match?(/\A\w+(::\w+)*\z/)
      return unless resource&.evaluated? && resource.resource_type.arguments.key?(parameter)

      passed = @uses.none?(&:automatic)
      return if resource[parameter].nil? && (passed || resource.resource_type.arguments[parameter].nil?)

      location = passed ? resource : resource.resource_type
      { class: resource.ref, passed: passed, file: location.file, line: location.line, result: result(resource[parameter]) }
    end

    def hints(catalog)
      return { keys: [], elsewhere: [] } if @uses.any?(&:found)

      tried = @uses.flat_map(&:levels).filter_map { |level| level[:path] }.uniq
      classes = catalog.resources.select(&:class?).filter_map(&:resource_type)
      parameters = classes.flat_map { |type| type.arguments.keys.map { |name| "#{type.name}::#{name}" } }
      { keys: tried.flat_map { |file| Levels.keys_in(file) } | parameters, elsewhere: Levels.elsewhere(@root, tried) }
    end
  end

  QUESTIONS['lookup'] = ->(node, arguments) { Lookup.new(node, arguments).answer }
end
