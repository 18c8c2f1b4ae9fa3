# What can be said of a resource's Deferred values without calling them, which only the machine may do.
module Papply
  class Deferreds
    # The functions that read a file of a module, and how each finds it.
    READERS = {
      'epp' => :find_template, 'template' => :find_template, 'file' => :find_file, 'binary_file' => :find_file
    }.freeze

    # The Deferred values in a value, at any depth.
    def self.within(value)
      found = []
      Values.holds?(value) do |part|
        found << part if Values.deferred?(part)
        found.concat(within(part.unwrap)) if part.is_a?(Values::Sensitive)
        false
      end
      found
    end

    # By parameter, the files of the code that its functions read, by the names that the code has for them.
    attr_reader :files
    # Why a run would fail.
    attr_reader :faults

    def initialize(resource)
      @resource = resource
      @faults = []
      @files = resource.keys.to_h { |name| [name, files_of(resource[name])] }.reject { |_, files| files.empty? }
    end

    private

    def files_of(value)
      Deferreds.within(value).map do |call|
        Gaps.noted << "The result of Deferred('#{Values.text(call.name)}') is known only on the machine."
        lacks('a function', call.name) unless function?(call.name)
        READERS.key?(call.name) ? read_by(call.name, call.arguments.to_a) : {}
      end.reduce({}, :merge)
    end

    # Without its module, the set-up may be at fault, as for a call that is not deferred.
    def lacks(what, name)
      fault = "#{@resource.ref} defers #{what} that does not exist: #{name}"
      raise Cause::MissingModule, fault unless Cause.module?(name)

      @faults << fault
    end

    # A name that begins with $ is a variable's.
    def function?(name)
      name.start_with?('$') || Puppet.lookup(:loaders).private_environment_loader.load(:function, name)
    rescue LoadError
      # It is there, and needs a library that only the machine may have.
      true
    end

    def read_by(function, arguments)
      names = function == 'epp' ? arguments.first(1) : arguments
      in_modules = names.select { |name| in_module?(name) }
      found = in_modules.to_h { |name| [name, find(function, name)] }.compact
      # file() takes the first that exists.
      missing = function == 'file' && (found.any? || in_modules != names) ? [] : in_modules - found.keys
      missing.each { |name| lacks("#{function}() of a file", name) }
      found.each_value { |path| check_syntax(path) } if function == 'epp'
      found
    end

    def in_module?(name)
      name.is_a?(String) && name.match?(%r{\A\w+/}) && !Placeholders.one?(name)
    end

    def find(function, name)
      name = "#{name}.epp" if function == 'epp' && !name.end_with?('.epp')
      Puppet::Parser::Files.public_send(READERS.fetch(function), name, Puppet.lookup(:current_environment))
    end

    def check_syntax(template)
      Puppet::Pops::Parser::EvaluatingParser::EvaluatingEppParser.new.parse_file(template)
    rescue Puppet::ParseError => e
      @faults << "#{@resource.ref} defers a template that is not valid: #{e.message}"
    end
  end
end
