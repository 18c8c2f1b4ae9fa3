# Opens each ENC[AGE,…] in what a Hiera lookup returns. papply has the keys: see ../../socket.ts.
# It does so last, so a plaintext is never interpolated, and a value that a merge overrules need not open.
require 'set'
require_relative '../secrets'

module Papply
  module Encrypted
    START = 'ENC[AGE,'.freeze
    # Whatever was meant as one, whole or not.
    VALUE = /ENC\[AGE,[^\]]*\]?/.freeze
    ALONE = /\A\s*(#{VALUE})\s*\z/.freeze
    # An age file begins so in Base64. A text that only speaks of such values does not.
    CIPHERTEXT = /ENC\[AGE,[\w-]+\.\d+,\s*YWdl/.freeze
    # A title can have such a word or number by chance, so it is only masked there.
    COMMON = /\A([a-z]{1,12}|\d{1,5}|.{1,3})\z/m.freeze

    @depth = 0
    @keys = {}
    @written = Set.new

    class << self
      # A lookup inside another, as by %{lookup()}, leaves that to the outer one, unless its result is to be converted.
      def lookup(key, converts)
        @depth += 1
        value = yield
        is_due = (@depth == 1 || converts) && @written.any?
        is_due && texts_in(value).any? { |text| text.b.include?(START) } ? opened(value, key) : value
      ensure
        @depth -= 1
      end

      # Only what Hiera's data has is opened, and not what a fact brings into it.
      def note_written(value)
        texts_in(value).each { |text| @written.merge(text.scrub.scan(VALUE)) if text.b.include?(START) }
      end

      def check(resource)
        title = resource.title.to_s.b
        _, key = @keys.find { |text, _| title.include?(text) }
        refuse(resource, "has the secret #{key} in its title, which goes into logs and reports") if key
        values = resource.keys.map { |name| resource[name] } << title
        return unless texts_in(values).any? { |text| text.b.match?(CIPHERTEXT) }

        refuse(resource, 'has an encrypted value that was never decrypted: only the values that Hiera looks up are')
      end

      def plaintext(request)
        answer = Workspace.ask('secrets.sock', request)
        answer['plaintext']&.tap { |text| Secrets.note(text) } || raise(Puppet::Error, answer['error'])
      rescue SystemCallError, JSON::ParserError
        raise Puppet::Error, "The secret #{request[:key]} cannot be decrypted: papply did not answer."
      end

      private

      def opened(value, key)
        case value
        when Array then value.map { |item| opened(item, key) }
        when Hash then value.transform_values { |item| opened(item, key) }
        when String then (value[ALONE, 1] || value).gsub(VALUE) { |text| written?(text) ? secret(text, key) : text }
        else value
        end
      end

      # One that was cut short takes in the text after it.
      def written?(text)
        @written.any? { |each| text.start_with?(each) }
      end

      def secret(text, key)
        plaintext({ key: key, text: text, certname: Puppet[:certname] }).tap do |found|
          @keys[found.strip.b] = key unless found.strip.empty? || found.strip.match?(COMMON)
        end
      end

      def texts_in(value)
        case value
        when String then [value]
        when Array, Hash then value.flat_map { |item| texts_in(item) }
        when Puppet::Pops::Types::PSensitiveType::Sensitive then texts_in(value.unwrap)
        else value.respond_to?(:arguments) ? texts_in(value.arguments) : []
        end
      end

      def refuse(resource, problem)
        name = Secrets.hide_titles(resource.ref).gsub(VALUE, 'ENC[…]')
        raise Puppet::ParseError.new("#{name} #{problem}", resource.file, resource.line)
      end
    end

    Patch.required 'open encrypted values' do
      require 'puppet/parser/compiler'
      require 'puppet/pops/lookup/hiera_config'
      calls Puppet::Pops::Lookup::LookupAdapter, convert_result: 4

      override Puppet::Pops::Lookup::LookupAdapter do
        def convert_result(key, options, invocation, lookup, *rest)
          super(key, options, invocation, -> { Encrypted.lookup(key, options['convert_to'], &lookup) }, *rest)
        end
      end

      override Puppet::Pops::Lookup::DataProvider do
        def validate_data_value(value, *)
          super.tap { Encrypted.note_written(value) }
        end
      end

      # Any other Puppet refuses a level of this name, where it would take a ciphertext for the password.
      override Puppet::Pops::Lookup::HieraConfig do
        def initialize(root, file, config, *rest)
          [config['defaults'], *config['hierarchy']].grep(Hash).each do |level|
            level['data_hash'] = 'yaml_data' if level['lookup_key'] == 'papply_secrets' && level.delete('lookup_key')
          end
          super
        end
      end

      override Puppet::Parser::Compiler do
        def compile(*)
          super.tap { catalog.resources.each { |resource| Encrypted.check(resource) } }
        end
      end
    end
  end
end
