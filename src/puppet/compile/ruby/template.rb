# What an ERB template had in hand when it failed. It takes no arguments, so its text has to tell.
require 'erb'

module Papply
  class Template
    VARIABLE = /(?:@|scope(?:\[|\.lookupvar\(?)\s*['"])((?:::)?[a-z][\w:]*)(?:['"][\])])?/.freeze
    PRINTED = /<%=\s*#{VARIABLE}\s*-?%>/.freeze
    # That a secret is neither nil nor empty is certain.
    LOOKS_INSIDE = /[=<>~]|\.(?!nil\?|empty\?)/.freeze
    RAISE = /\b(?:raise|(?:function_)?fail)\b/.freeze
    CONDITIONS = %i[IF UNLESS CASE AND OR].freeze

    # `frames` end with the template's own. One of them names the method that failed, be it written in C or in Ruby.
    def initialize(text, frames, scope)
      @text = text
      @line = frames.last.lineno
      @method = Regexp.union(frames.map(&:base_label))
      @scope = scope
    end

    # The variables that it did more with than print, up to the failing line.
    def read
      values(@text.lines.first(@line).join.gsub(PRINTED, ''))
    end

    def raised?
      RAISE.match?(@text.lines[@line - 1])
    end

    # Those of the condition that led to a raise, or else those that the failing method had all to itself.
    def inputs
      return values(tests.join(';')) if raised?

      values(@text.lines[@line - 1].to_s[/#{VARIABLE}\.#{@method}\b|\b#{@method}\(#{VARIABLE}\)/].to_s)
    end

    # What its result would have come from.
    def origins
      [@text, *read]
    end

    private

    def values(code)
      code.scan(VARIABLE).flatten.map { |name| @scope[name] if @scope.exist?(name) }
    end

    # Those of the innermost condition. ERB puts one line of its own before the template's.
    def tests
      ruby = ERB.new(@text, trim_mode: '-').src
      conditions = conditions_around(RubyVM::AbstractSyntaxTree.parse(ruby), @line + 1)
      innermost = conditions.select { |each| each.first_lineno == conditions.last.first_lineno }
      innermost.filter_map do |condition|
        test = source(condition.children.first, ruby.b.lines)
        test if condition.type == :CASE || test.match?(LOOKS_INSIDE)
      end
    end

    def conditions_around(node, line)
      return [] unless node.respond_to?(:children) && line.between?(node.first_lineno, node.last_lineno)

      [*(node if CONDITIONS.include?(node.type)), *node.children.flat_map { |child| conditions_around(child, line) }]
    end

    def source(node, lines)
      *before, last = lines[(node.first_lineno - 1)...node.last_lineno]
      Values.text([*before, last[0, node.last_column]].join[node.first_column..])
    end
  end
end
