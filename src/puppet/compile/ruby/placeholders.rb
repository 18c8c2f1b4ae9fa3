# The texts that stand for what a compile cannot know: a secret, or a value that only a secret or the machine can give.
require 'digest'
require_relative 'values'

module Papply
  module Placeholders
    SECRET = Secrets::PLACEHOLDER
    UNKNOWN = 'unknown-value-'.freeze
    ONLY_SECRET = /\A#{SECRET}\h{24}\z/.freeze
    ONLY_UNKNOWN = /\A#{UNKNOWN}\h{24}\z/.freeze

    @used = false
    @marks = {}.compare_by_identity

    class << self
      # With another, each secret seems to have another value.
      attr_writer :salt

      # A string, as the secret would be. It changes when the ciphertext does.
      def secret(ciphertext, backend = 'eyaml')
        PlaceholderTypes.admit_text
        make("#{backend}-secret-", ciphertext.gsub(/\s/, ''))
      end

      # Stands for a value of any type. It changes when what it comes from does.
      def unknown(*origins)
        PlaceholderTypes.admit_anything
        make(UNKNOWN, origins.map { |origin| one?(origin) ? Values.plain(origin) : origin.to_s }.inspect)
      end

      # Marks what was worked out from a placeholder, such as its checksum or its parts.
      def derived(value, mark = :derived)
        return value unless value.is_a?(String) || value.is_a?(Array) || value.is_a?(Hash)

        PlaceholderTypes.admit_anything if value.is_a?(Array)
        value.dup.tap { |copy| @marks[copy] = mark }
      end

      # Marks what a run may not have at all. A boolean, a number or undef cannot be marked, and becomes unknown.
      def guessed(value)
        unmarkable?(value) ? unknown(value.inspect) : derived(value, :guessed)
      end

      # Gives a copy the mark of its original.
      def mark_like(original, copy)
        @marks[copy] = @marks[original] if @marks.key?(original)
        copy
      end

      def unmarkable?(value)
        value.nil? || value == true || value == false || value.is_a?(Numeric)
      end

      def used?
        @used
      end

      # Whether a value would have other contents in a run.
      def one?(value)
        case value
        when String then @marks.key?(value) || value.b.match?(SECRET) || value.include?(UNKNOWN)
        when Array then @marks.key?(value)
        when Values::Sensitive then one?(value.unwrap)
        else false
        end
      end

      def within?(value)
        Values.holds?(value) { |part| one?(part) || (part.is_a?(Values::Sensitive) && within?(part.unwrap)) }
      end

      # Whether it has no text of the code's own around it.
      def bare?(value)
        return bare?(value.unwrap) if value.is_a?(Values::Sensitive)

        @marks[value] == :derived || unknown?(value) || secret?(value)
      end

      # Whether even its being there, or being empty, is open.
      def doubtful?(value)
        @marks[value] == :guessed || unknown?(value)
      end

      def secret?(value)
        value.is_a?(String) && value.b.match?(ONLY_SECRET)
      end

      def unknown?(value)
        value.is_a?(String) && value.start_with?(UNKNOWN) && value.b.match?(ONLY_UNKNOWN)
      end

      private

      def make(prefix, origin)
        @used = true
        prefix + Digest::SHA256.hexdigest("#{@salt}#{origin}")[0, 24]
      end
    end
  end
end
