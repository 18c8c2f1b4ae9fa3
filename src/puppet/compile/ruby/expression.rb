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
    Model = Puppet::Pops::Model

    # A boolean or a number cannot be marked itself, so the variable that holds it is.
    DOUBTFUL_VARIABLES = Set.new

    attr_reader :parent
    # Whether an error came from an expression inside it, and so has been judged.
    attr_accessor :failed_inside
    # For a function, what it used besides its arguments.
    attr_accessor :used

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

    # The guessed condition in whose text a call stands.
    def guess_around(call)
      @guessed && inner_nodes.any? { |node| node.equal?(call) } ? self : parent&.guess_around(call)
    end

    # Its branch is one that a run cannot take, so the code that follows may need what the others would have set.
    def rule_out_branch
      @ruled_out = true
    end

    # Gives the value to go on with, and tells the expression around it how sure that is.
    def finish(value)
      follow_variable(value) if @doubtful || !DOUBTFUL_VARIABLES.empty?
      value = part(value) if @doubtful && @node.is_a?(Model::AccessExpression)
      set_other_variables if @ruled_out
      @parent&.add(value, (@doubtful && unmarkable?(value)) || Placeholders.unknown?(value))
      value
    end

    # Takes the value of one of its parts. That a secret is neither empty nor undef is certain.
    def add(operand, doubtful)
      @doubtful = doubtful || (@doubtful && !@node.is_a?(Model::BlockExpression))
      return unless @operands

      @operands << operand
      @holds_placeholder ||= Placeholders.one?(operand)
      doubt if @holds_placeholder && @operands.count { |each| contents?(each) } > 1
    end

    private

    def contents?(value)
      case value
      when String, Array, Hash then !value.empty?
      else value.is_a?(Numeric) || value.is_a?(Regexp)
      end
    end

    def unmarkable?(value)
      value.nil? || value == true || value == false || value.is_a?(Numeric)
    end

    def inner_nodes
      @node.to_enum(:_pcore_all_contents, [])
    end

    # A placeholder lacks the parts that its secret has.
    def part(value)
      return value unless @holds_placeholder
      return unknown('an expression') if value.nil? || Placeholders.unknown?(@operands.first)

      Placeholders.derived(value)
    end

    def follow_variable(value)
      if @node.is_a?(Model::VariableExpression)
        doubt if DOUBTFUL_VARIABLES.include?([@scope, @node.expr.value])
      elsif (name = variable_set_by(@node))
        variable = [@scope, name]
        @doubtful && unmarkable?(value) ? DOUBTFUL_VARIABLES.add(variable) : DOUBTFUL_VARIABLES.delete(variable)
      end
    end

    def set_other_variables
      inner_nodes.each do |node|
        name = variable_set_by(node)
        @scope.setvar(name, Placeholders.unknown(name)) if name && !@scope.exist?(name)
      end
    end

    def variable_set_by(node)
      return unless node.is_a?(Model::AssignmentExpression) && node.left_expr.is_a?(Model::VariableExpression)

      node.left_expr.expr.value
    end
  end
end
