# Tells whether some work consults the machine that it runs on, and so might end otherwise on the node.
require 'etc'
require 'socket'

module Papply
  module Machine
    PARTS = [IO, Dir, Etc, FileTest, Process, Addrinfo, Facter, Puppet::Provider, Puppet::Util::Feature].freeze
    METHODS = %i[provider require system spawn `].freeze

    module_function

    # Whether the block is sure to raise on any machine. Tracing is slow, so this is for work that has raised once.
    def fails_anywhere?(&block)
      consulted = false
      TracePoint.new(:call, :c_call) { |call| consulted ||= consults?(call) }.enable(&block)
      false
    rescue NameError
      # As from a provider or a library that is not here.
      false
    rescue StandardError
      !consulted
    end

    def consults?(call)
      owner = call.self.is_a?(Module) ? call.self : call.self.class
      METHODS.include?(call.method_id) || call.self.equal?(ENV) || PARTS.any? { |part| owner <= part }
    end
  end
end
