# Turns Puppet's values into JSON's.
require 'digest'
require_relative '../quoted-code'
require_relative '../secrets'

module Papply
  module Values
    Sensitive = Puppet::Pops::Types::PSensitiveType::Sensitive
    # Past this, JavaScript would round a number.
    LARGEST = 2**53

    class << self
      # For review/mask.ts, which hides the secrets of two compiles.
      def secrets
        Secrets.all.map { |secret| { text: text(secret.text), traces: secret.traces.map { |trace| text(trace) } } }
      end

      def plain(value)
        case value
        when String then string(value)
        when true, false, nil then value
        when Integer, Float then value.abs < LARGEST ? value : value.to_s
        when Array then value.map { |item| plain(item) }
        when Hash then value.to_h { |key, item| [text(key), plain(item)] }
        when Sensitive then plain(value.unwrap)
        when Puppet::Pops::Types::PBinaryType::Binary then string(value.binary_buffer)
        else deferred?(value) ? "Deferred(#{value.name}, #{JSON.generate(plain(value.arguments))})" : text(value)
        end
      end

      def text(value)
        value.to_s.dup.force_encoding('UTF-8').scrub
      end

      def message(error)
        QuotedCode.remove(text(error.message))
      end

      def sensitive?(value)
        holds?(value) { |part| part.is_a?(Sensitive) }
      end

      def deferred?(value)
        value.is_a?(Puppet::Pops::Types::PuppetObject) && value._pcore_type.name == 'Deferred'
      end

      # Whether the block is true of a value, or of any part of it.
      def holds?(value, &test)
        return true if yield value

        parts_of(value).any? { |part| holds?(part, &test) }
      end

      private

      def parts_of(value)
        case value
        when Hash then value.values
        when Array then value
        else deferred?(value) ? value.arguments.to_a : []
        end
      end

      def string(value)
        text = value.encoding == Encoding::UTF_8 ? value : value.dup.force_encoding('UTF-8')
        return text if text.valid_encoding? && !text.include?("\0")

        # A digest would let a reader test guesses at a secret.
        digest = Digest::SHA256.hexdigest(text)[0, 12].tap { |each| Secrets.note(each) if Secrets.in?(text) }
        "(binary, #{text.bytesize} bytes, SHA-256 #{digest})"
      end
    end
  end
end
