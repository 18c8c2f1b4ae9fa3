# Tells a compile that failed for want of something here from one whose code is wrong. See Cause in ../compiler.ts.
require 'openssl'
require 'socket'
require 'timeout'

module Papply
  module Cause
    MissingModule = Class.new(StandardError)

    # Puppet wraps these in its own errors, and Ruby keeps each as the `cause` of the next.
    BY_CLASS = {
      module: [MissingModule],
      library: [LoadError],
      file: [Errno::ENOENT, Puppet::ExecutionFailure],
      system: [SystemCallError, SocketError, Timeout::Error, OpenSSL::SSL::SSLError, NoMemoryError,
               Puppet::HTTP::HTTPError]
    }.freeze

    # Puppet has no error classes for these. The first word of the name is the module.
    NOT_FOUND = Regexp.union(
      /Could not find (?:declared class|class|template|any files from) '?(?:::)?(\w+)/,
      /(?:Unknown function|Unknown resource type|Invalid resource type|Resource type not found):? '?(?:::)?(\w+)/,
      /(?:function named|references an unresolved type) '(?:::)?(\w+)/
    )
    NO_FILE = %r{Could not find (template|any files from) '?/}.freeze

    module_function

    # Nil if the code is at fault.
    def of(error)
      return :placeholder if Evaluation.stuck

      chain = chain(error)
      by_class = BY_CLASS.find { |_, classes| chain.product(classes).any? { |each, type| each.is_a?(type) } }
      return by_class.first if by_class
      return :file if error.message.scrub.match?(NO_FILE)

      name = error.message.scrub.match(NOT_FOUND)&.captures&.compact&.first
      return :module if name && !module?(name)

      :facts if names_lacked_fact?(error, chain)
    end

    def chain(error)
      Enumerator.produce(error, &:cause).lazy.take_while(&:itself).first(20)
    end

    # Whether the module of a class, a function or a file is here.
    def module?(name)
      Puppet.lookup(:current_environment).module(name[/\w+/].to_s.downcase)
    end

    def names_lacked_fact?(error, chain)
      files = chain.filter_map { |each| each.file if each.respond_to?(:file) }.select { |file| File.file?(file) }
      text = [error.message.b, *files.map { |file| File.binread(file) }].join("\n")
      LegacyFacts.lacked.any? { |name| text.match?(/\b#{name}\b/) }
    end
  end
end
