# Notes the Execs whose title is only a label. Any other may be a command line, and is cut before it leaves the machine.
require_relative '../secrets'

module Papply
  EXECS_WITH_LABELS = Set.new
  # Flags, assignments, quotes and the like.
  SHELL_SYNTAX = /\s-|[='"`|<>$@]/.freeze

  Patch.optional "tell an Exec's title from its command" do
    require 'puppet/transaction'
    override Puppet::Transaction::ResourceHarness do
      def evaluate(resource, *)
        if resource.type == :exec && resource.title != resource[:command] && !resource.title.b.match?(SHELL_SYNTAX)
          EXECS_WITH_LABELS << Secrets.unique_name(resource.ref)
        end
        super
      end
    end
  end
end
