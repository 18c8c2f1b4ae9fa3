# Notes the Execs whose title is only a label. Any other may hold arguments, and is cut before it leaves the machine.
require_relative '../secrets'

module Papply
  module ExecTitles
    # Flags, assignments, quotes and the like.
    SHELL_SYNTAX = /\s-|[='"`|<>$@]/.freeze
    # "reload nginx" is a label, although its command has both words.
    PLAIN_WORD = /\A[a-z]{1,12}\z/.freeze

    def self.labelled
      @labelled ||= Set.new
    end

    def self.label?(title, command)
      title != command && !title.match?(SHELL_SYNTAX) &&
        title.split.grep_v(PLAIN_WORD).none? { |word| command.partition(' ').last.include?(word) }
    end

    Patch.optional "tell an Exec's title from its command" do
      require 'puppet/transaction'
      override Puppet::Transaction::ResourceHarness do
        def evaluate(resource, *)
          is_label = resource.type == :exec && ExecTitles.label?(resource.title.b, [*resource[:command]].join(' ').b)
          ExecTitles.labelled << Secrets.unique_name(resource.ref) if is_label
          super
        end
      end
    end
  end
end
