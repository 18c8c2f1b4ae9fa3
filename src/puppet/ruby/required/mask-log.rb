# Keeps secrets, and the code that an error quotes, out of Puppet's log.
require_relative '../quoted-code'
require_relative '../secrets'

module Papply
  module MaskedLog
    PLACE = /\(file: [^)]+\)/.freeze

    class << self
      # A value may be logged first, and become Sensitive later. So a compile's entries wait for its end.
      attr_accessor :waiting

      def mask(entry)
        entry.message = message(entry.level == :err ? QuotedCode.remove(entry.message) : entry.message)
        return unless Secrets.in?(entry.source)

        entry.source = Secrets.hide_titles(entry.source)
        entry.tags = Secrets.hide_tags(entry.tags)
      end

      private

      def message(text)
        # Its other lines have the value that the secret replaces.
        return '[diff redacted]' if text.start_with?("\n--- ") && Secrets.in?(text)

        shown = Secrets.hide(text)
        return shown unless shown == Secrets::HIDDEN && text.valid_encoding?

        # An error still gives its place.
        [shown, *text.scan(PLACE).last(1)].join(' ')
      end
    end

    Patch.required 'keep secrets out of the log' do
      calls Puppet::Util::Log, message: 0, 'message=': 1, source: 0, 'source=': 1, 'tags=': 1
      override Puppet::Util::Log.singleton_class do
        def newmessage(entry, *)
          return unless sendlevel?(entry.level)
          return MaskedLog.waiting << entry if MaskedLog.waiting

          MaskedLog.mask(entry)
          super
        end
      end

      override Puppet::Parser::Compiler.singleton_class do
        def compile(*)
          MaskedLog.waiting = entries = []
          super
        ensure
          MaskedLog.waiting = nil
          entries.each { |entry| Puppet::Util::Log.newmessage(entry) }
        end
      end
    end
  end
end
