# Keeps a compile going where the code looks into a placeholder. An error that the real secret might not have caused
# becomes a gap, and every other error stays.
require_relative 'expression'

module Papply
  module Evaluation
    # These only pass their arguments on, or ask what is as true of a placeholder as of its secret.
    INDIFFERENT = %w[assert_type create_resources empty epp fail inline_epp lookup].freeze

    class << self
      # The innermost Expression.
      attr_reader :current
      # Whether the compile ended with an error that the real secret might not have caused.
      attr_reader :stuck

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
          looked = !block && !INDIFFERENT.include?(name) && arguments.any? { |each| Placeholders.one?(each) }
          next value if !looked || arguments.any? { |each| each.equal?(value) }

          current.doubt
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
        expression.parent&.failed_inside = true
        raise error
      end

      def excuse_function(name, arguments, error)
        raise error if INDIFFERENT.include?(name) || !open_to_doubt?(current, error)

        given = arguments + current.used.to_a
        return skip(name, given) if [*given, error.message].any? { |each| Placeholders.one?(each) }

        # Deep in an argument, a placeholder may be the cause, or may only have come along.
        @stuck = true if Placeholders.within?(arguments)
        raise error
      end

      def open_to_doubt?(expression, error)
        Placeholders.used? && !expression.failed_inside && !error.is_a?(StopIteration) && !slip?(error)
      end

      # A misspelt name in Ruby is wrong with any secret. A nil may come from a placeholder that did not match.
      def slip?(error)
        return false unless error

        (error.is_a?(NameError) && !(error.is_a?(NoMethodError) && error.receiver.nil?)) || slip?(error.cause)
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
      calls Puppet::Parser::Scope, setvar: 2, exist?: 1

      override Puppet::Pops::Evaluator::EvaluatorImpl do
        def evaluate(node, scope)
          Evaluation.current&.can_ignore?(node) ? super : Evaluation.follow(node, scope) { super }
        end

        def call_function(name, _arguments, call, *)
          guess = name == 'fail' && Evaluation.current&.guess_around(call)
          return super unless guess

          guess.rule_out_branch
          Placeholders.unknown(name)
        end

        def assign_Array(names, values, *rest) # rubocop:disable Naming/MethodName
          return super unless Placeholders.one?(values)

          parts = names.each_index.map { |index| Evaluation.current.unknown('an expression', [values, index]) }
          super(names, parts, *rest)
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

      # ERB takes no arguments. The variables that the failing line does more with than print count as such.
      override Puppet::Parser::TemplateWrapper do
        def result(text = nil, *)
          super
        rescue StandardError => e
          place = e.backtrace_locations&.find { |each| each.path == (@__file__ || '(erb)') }
          raise unless place && Placeholders.used?

          text = Values.text(text || File.binread(@__file__))
          names = text.lines[place.lineno - 1].to_s.scan(/@[a-z]\w*\b(?!\s*-?%>)/)
          Evaluation.current.used = [text, *names.map { |name| instance_variable_get(name) }]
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
