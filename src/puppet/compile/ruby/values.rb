# Turns Puppet's values into JSON's, and notes which of them must never be shown.
require 'digest'
require 'uri'

module Papply
  module Values
    Sensitive = Puppet::Pops::Types::PSensitiveType::Sensitive
    # Past this, JavaScript would round a number.
    LARGEST = 2**53
    KEY_LINE = %r{\A[\w+/=]{16,}\z}.freeze

    @wrapped = []

    class << self
      attr_reader :wrapped

      # The text of every Sensitive value of this compile, since a template may unwrap one, or an error quote it.
      def secrets
        wrapped.flat_map { |value| texts_in(plain(value)) }.flat_map { |secret| spellings(secret) }.uniq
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
        else deferred?(value) ? value.arguments : []
        end
      end

      def string(value)
        text = value.encoding == Encoding::UTF_8 ? value : value.dup.force_encoding('UTF-8')
        text.valid_encoding? && !text.include?("\0") ? text : "(binary, #{text.bytesize} bytes, SHA-256 #{Digest::SHA256.hexdigest(text)[0, 12]})"
      end

      # A template may indent the lines of a key, or escape a password for JSON or for a URL.
      def spellings(secret)
        [secret, JSON.generate(secret)[1..-2], URI.encode_www_form_component(secret), *secret.lines.map(&:strip).grep(KEY_LINE)]
      end

      def texts_in(value)
        return value.values.flat_map { |item| texts_in(item) } if value.is_a?(Hash)

        return value.flat_map { |item| texts_in(item) } if value.is_a?(Array)

        [true, false].include?(value) ? [] : [value.to_s]
      end
    end

    Patch.required 'hide Sensitive values' do
      calls Sensitive, unwrap: 0
      override Sensitive do
        def initialize(value, *)
          Values.wrapped << value
          super
        end
      end
    end
  end
end
