# Keeps a compile going where the code looks into a placeholder. An error that is about the secret becomes a gap, one
# that may be leaves the compile stuck, and every other error is the code's.
require_relative 'expression'
require_relative 'template'

module Papply
  module Evaluation
    # These only pass their arguments on, or ask what is as true of a placeholder as of its secret.
    INDIFFERENT = %w[assert_type create_resources empty epp fail inline_epp lookup].freeze
    # No function means to refuse a text with one of these.
    ACCIDENTS = [NoMethodError, TypeError, RegexpError, SystemCallError].freeze

    class << self
      # The innermost Expression.
      attr_reader :current
      # Whether the compile ended with an error that the real secret might not have caused.
      attr_accessor :stuck

      def follow(node, scope, file = nil)
        parent = @current
        @incomplete = true if parent&.guess_branch
        expression = @current = Expression.new(parent, node, scope, file)
        value = yield
        Placeholders.used? ? expression.finish(value) : value
      rescue StandardError => e
        expression.finish(excuse(expression, e))
      ensure
        @current = parent
      end

      # Calls a function that is written in Ruby.
      def call(name, arguments, block)
        return yield unless Placeholders.used?

        follow(nil, nil) do
          next skip(name, arguments) if name != 'fail' && unknowable?(name, arguments)

          value = yield
          # Such as each(), whatever its block gave.
          current.settle if block && arguments.first.equal?(value)
          next value if arguments.any? { |each| each.equal?(value) }
          next value if block || INDIFFERENT.include?(name) || arguments.none? { |each| Placeholders.one?(each) }

          current.doubt if Placeholders.unmarkable?(value)
          Placeholders.derived(value)
        rescue StandardError => e
          excuse_function(name, arguments, e)
        end
      end

      # For a check that would fail for want of a resource from code that was left out.
      def needing_all_resources
        yield
      rescue StandardError
        @stuck ||= @incomplete
        raise
      end

      private

      # A parser of YAML would take a placeholder for a string, and not fail.
      def unknowable?(name, arguments)
        arguments.any? { |each| Placeholders.unknown?(each) || (/parse/.match?(name) && Placeholders.one?(each)) }
      end

      def skip(name, arguments)
        @incomplete = true
        current.unknown("#{name.delete_prefix('new_')}()", arguments)
      end

      def excuse(expression, error)
        if open_to_doubt?(expression, error) && expression.doubtful?
          return expression.unknown('an expression') if expression.operator?

          @stuck = true
        end
        @stuck = true if expression.guessed && !error.is_a?(StopIteration)
        expression.parent&.failed_inside = true
        raise error
      end

      def excuse_function(name, arguments, error)
        raise error if INDIFFERENT.include?(name) || !open_to_doubt?(current, error)

        template = current.template
        return skip(name, [*arguments, *template&.origins]) if refusal?(name, arguments, template, error)

        @stuck = true if Placeholders.within?(template ? template.read : arguments)
        raise error
      end

      # Whether the error is about a secret: it quotes one, nothing else was given, or a validator rejects one.
      def refusal?(name, arguments, template, error)
        return false if accident?(error)
        return true if Placeholders.one?(error.message) && !template&.raised?

        inputs = template ? template.inputs : arguments
        validated = name.include?('validate') && error.is_a?(Puppet::ParseError)
        !inputs.empty? && (validated ? inputs.first(1) : inputs).all? { |each| Placeholders.bare?(each) }
      end

      def accident?(error)
        Cause.chain(error).any? do |each|
          ACCIDENTS.any? { |type| each.is_a?(type) } || each.message.start_with?('wrong number of arguments')
        end
      end

      def open_to_doubt?(expression, error)
        Placeholders.used? && !expression.failed_inside && !error.is_a?(StopIteration) && !slip?(error)
      end

      # A misspelt name in Ruby is wrong with any secret. A nil may come from a placeholder that did not match.
      def slip?(error)
        Cause.chain(error).grep(NameError).any? { |each| !(each.is_a?(NoMethodError) && each.receiver.nil?) }
      end
    end

    # These are not called through a Dispatch.
    module LegacyFunction
      def call(_scope, *arguments, &block)
        Evaluation.call(self.class.name, arguments, block) { super }
      end
    end

    Patch.required 'compile with placeholders for secrets' do
      calls Puppet::Pops::Model::IfExpression, _pcore_all_contents: 1, file: 0
      calls Puppet::Parser::Scope, effective_symtable: 1, exist?: 1

      override Puppet::Pops::Evaluator::EvaluatorImpl do
        def evaluate(node, scope)
          Evaluation.current&.can_ignore?(node) ? super : Evaluation.follow(node, scope) { super }
        end

        def call_function(name, _arguments, call, *)
          condition = Evaluation.current&.condition_around(call) if name == 'fail'
          return Placeholders.unknown(name) if condition&.guessed

          Evaluation.stuck = true if condition&.assumed
          super
        end

        def set_variable(name, _value, _node, scope)
          unset = Expression::UNSET[name]
          table = scope.effective_symtable(false) if unset
          table.delete(name) if unset && unset == table[name]
          super
        end

        def assign_Array(names, values, *rest) # rubocop:disable Naming/MethodName
          return super unless Placeholders.one?(values)

          parts = names.each_index.map { |index| Evaluation.current.unknown('an expression', [values, index]) }
          super(names, parts, *rest)
        end
      end

      # It copies the arrays and hashes that are passed to a class or a resource.
      override Puppet::Pops::Evaluator::Runtime3Converter do
        def convert(value, *)
          Placeholders.mark_like(value, super)
        end
      end

      override Puppet::Pops::Functions::Dispatch do
        def invoke(function, _scope, arguments, *, &block)
          Evaluation.call(function.class.name, arguments, block) { super }
        end
      end

      override Puppet::Functions::Function3x.singleton_class do
        def create_function(*)
          super.prepend(LegacyFunction)
        end
      end

      override Puppet::Resource::Type do
        def set_resource_parameters(_resource, scope, *)
          Evaluation.follow(nil, scope, file) { super }
        end

        def validate_resource(*)
          Evaluation.follow(nil, nil, file) { super }
        end
      end

      override Puppet::Parser::TemplateWrapper do
        def result(text = nil, *)
          super
        rescue StandardError => e
          frames = e.backtrace_locations.to_a
          index = frames.index { |each| each.path == (@__file__ || '(erb)') }
          raise unless index && Placeholders.used?

          template = Template.new(Values.text(text || File.binread(@__file__)), frames[0..index].last(2), scope)
          Evaluation.current.template = template
          # It may have called fail().
          Evaluation.current.failed_inside = false if Placeholders.within?(template.read)
          raise
        end
      end

      override Puppet::Parser::Compiler do
        %i[evaluate_relationships validate_catalog].each do |name|
          define_method(name) { |*arguments| Evaluation.needing_all_resources { super(*arguments) } }
        end
      end
    end
  end
end
