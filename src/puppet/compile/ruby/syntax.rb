# The question "syntax": what is wrong in each of some files, which are parsed and not run.
require 'erb'
require 'yaml'

module Papply
  module Syntax
    Parser = Puppet::Pops::Parser::EvaluatingParser

    module_function

    def fault_in(file)
      parse(file, File.read(file, encoding: 'BOM|UTF-8'))
      nil
    rescue StandardError, SyntaxError => e
      # After the first line, Ruby quotes the code.
      Values.message(e).lines.first.chomp
    end

    def parse(file, text)
      case File.extname(file)
      when '.pp' then Parser.new.parse_string(text, file)
      when '.epp' then Parser::EvaluatingEppParser.new.parse_string(text, file)
      when '.erb' then RubyVM::InstructionSequence.compile(ERB.new(text, trim_mode: '-').src, file, file, 0)
      when '.rb' then RubyVM::InstructionSequence.compile(text, file)
      else YAML.parse(text, filename: file)
      end
    end
  end

  QUESTIONS['syntax'] = ->(_, arguments) { arguments['files'].filter_map { |file| Syntax.fault_in(file) } }
end
