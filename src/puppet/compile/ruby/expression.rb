# One expression of a manifest while Puppet evaluates it, and what placeholders have to do with its value.
require_relative 'placeholders'

module Papply
  class Expression
    def self.kinds(names)
      names.to_h { |name| [Puppet::Pops::Model.const_get("#{name}Expression"), true] }.compare_by_identity
    end

    # Each of these asks about its operands' contents.
    OPERATORS = kinds(%w[Access Arithmetic Case Comparison In Match Selector UnaryMinus])
    # In these, a type is a question, and no demand.
    MATCHES = kinds(%w[Case In Match Selector])
    CONDITIONS = kinds(%w[And Case If Or Selector Unless])
    # These hand on the value of a part, or a boolean that is made from it.
    WRAPPERS = kinds(%w[And Not Or Parenthesized])
    Model = Puppet::Pops::Model
    # One doubtful part of these leaves the others certain.
    COLLECTIONS = [Model::LiteralList, Model::LiteralHash, Model::KeyedEntry].freeze

    # By name, what stands for a variable that only another branch sets.
    UNSET = {} # rubocop:disable Style/MutableConstant

    attr_reader :parent
    # Whether an error came from an expression inside it, and so has been judged.
    attr_accessor :failed_inside
    # For a template that failed, its Template.
    attr_accessor :template
    # Whether its branch was chosen by a doubtful value.
    attr_reader :guessed
    # Whether its branch was chosen by taking a secret to differ from a plain text.
    attr_reader :assumed

    # `node` is Puppet's syntax for it. A function's call, or a class's parameters, have none.
    def initialize(parent, node, scope, file = nil)
      @parent = parent
      @node = node
      @scope = scope
      @file = file
      @operands = ([] if OPERATORS[node.class])
      @doubtful = false
    end

    def file
      @file || (@node.file if @node.is_a?(Model::Positioned)) || parent&.file
    end

    def gap(text)
      Gaps.noted << (file ? "In #{Values.text(file)}, #{text}." : "#{text[0].upcase}#{text[1..]}.")
    end

    # Gives what stands for its value, where that cannot be worked out from a placeholder.
    def unknown(what, origins = @operands)
      gap "#{what} needs the text of a secret, so its result is not known"
      Placeholders.unknown(what, *origins)
    end

    def match?
      MATCHES[@node.class]
    end

    def operator?
      !@operands.nil?
    end

    # Half of all expressions are literals, and following each would slow the compile.
    def can_ignore?(part)
      !@operands && !@doubtful && (part.is_a?(Model::QualifiedName) || part.is_a?(Model::LiteralValue))
    end

    def doubt
      @doubtful = true
    end

    def settle
      @doubtful = false
    end

    # Whether a run, with the real secret, might get another answer.
    def doubtful?
      @doubtful
    end

    # Called before each of its parts, of which a condition's last is the branch. Tells whether that is a guess.
    def guess_branch
      return unless @doubtful && CONDITIONS[@node.class]

      gap 'a condition depends on a secret, so a run may take another branch'
      @guessed = true
    end

    # The innermost condition, if a call stands in its own text.
    def condition_around(call)
      return parent&.condition_around(call) unless CONDITIONS[@node.class]

      self if inner_nodes.any? { |node| node.equal?(call) }
    end

    # Gives the value to go on with, and tells the expression around it how sure that is.
    def finish(value)
      doubt_variables if @guessed
      value = doubted(value) if @doubtful
      @parent&.add(value, (@doubtful && Placeholders.unmarkable?(value)) || Placeholders.doubtful?(value))
      value
    end

    # Takes the value of one of its parts. That a secret is neither empty nor undef is certain.
    def add(operand, doubtful)
      return if COLLECTIONS.include?(@node.class)

      @doubtful = doubtful || (@doubtful && !@node.is_a?(Model::BlockExpression))
      return unless @operands

      @operands << operand
      @holds_placeholder ||= Placeholders.one?(operand)
      return unless @holds_placeholder && @operands.count { |each| contents?(each) } > 1

      secret_against_text? ? assume : doubt
    end

    protected

    def assume
      gap 'a secret is taken to differ from the text that it is compared with'
      @assumed = true
      parent.assume if (operator? || WRAPPERS[@node.class]) && parent&.tests?
    end

    def tests?
      CONDITIONS[@node.class] || WRAPPERS[@node.class]
    end

    # Whether the doubt about a part's value is followed here. Elsewhere the value is stored or passed on.
    def follows?
      tests? || operator? || @node.is_a?(Model::BlockExpression) || (@node.nil? && @file.nil?)
    end

    private

    def contents?(value)
      case value
      when String, Array, Hash then !value.empty?
      else value.is_a?(Numeric) || value.is_a?(Regexp)
      end
    end

    # A real secret is all but certain to differ from it, as the placeholder does.
    def secret_against_text?
      @node.is_a?(Model::ComparisonExpression) && %w[== !=].include?(@node.operator) &&
        @operands.one? { |each| Placeholders.one?(each) } && @operands.any? { |each| Placeholders.secret?(each) }
    end

    def inner_nodes
      @node.to_enum(:_pcore_all_contents, [])
    end

    def doubted(value)
      return value if Placeholders.unknown?(value)
      return unknown('an expression') if lacks_part?(value)
      return Placeholders.guessed(value) unless Placeholders.unmarkable?(value)

      @node.nil? || parent.nil? || parent.follows? ? value : unknown('an expression', [value.inspect])
    end

    # A placeholder lacks the parts that its secret has.
    def lacks_part?(value)
      @holds_placeholder && @node.is_a?(Model::AccessExpression) &&
        (value.nil? || Placeholders.unknown?(@operands.first))
    end

    # Another branch would have given them other values, or would have set them.
    def doubt_variables
      table = @scope.effective_symtable(false)
      inner_nodes.filter_map { |node| variable_set_by(node) }.each do |name|
        if table.bound?(name) then table[name] = Placeholders.guessed(table[name])
        elsif !@scope.exist?(name) then table[name] = UNSET[name] = Placeholders.unknown(name)
        end
      end
    end

    def variable_set_by(node)
      return unless node.is_a?(Model::AssignmentExpression) && node.left_expr.is_a?(Model::VariableExpression)

      node.left_expr.expr.value
    end
  end
end
