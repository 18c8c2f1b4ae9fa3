# The secrets that this Puppet has seen, and whether a text gives one away. review/mask.ts applies the same rule.
#
# Quoting, for whatever format, changes symbols and spaces, and leaves letters and digits alone. So a text gives a
# secret away if it holds the secret itself, or if its letters and digits hold one of the secret's traces.
require 'cgi'
require 'json'

module Papply
  module Secrets
    HIDDEN = '[redacted]'.freeze
    # How the text begins that stands for a secret in a compile with no key.
    PLACEHOLDER = /(?:eyaml|papply)-secret-/.freeze
    # How URLs, XML and programming languages spell a symbol with letters and digits.
    ESCAPE = /%\h\h|&#?\w{2,8};|\\(?:u\h{4}|x\h\h|[0-7]{3}|[nrt])/.freeze
    # A shorter text would be found inside any word.
    SHORTEST = 4
    SHORTEST_DERIVED = 6
    SHORTEST_PART = 12
    # A larger secret is a whole config file, and its lines are too many to look for.
    MAX_BYTES_SPLIT = 16_384
    INNER_PASSWORD = Regexp.union(
      %r{://[^:/\s]*:([^@\s]+)@},
      %r{(?:pass(?:word|wd)?|pwd?|secret|token|key)["']? *[:=] *["']?(?!/)([^\s"',;]+)}i
    )

    class Secret
      attr_reader :text, :pattern, :traces

      def initialize(text)
        @text = text
        is_short = text.size < SHORTEST && text.ascii_only?
        @pattern = is_short ? /(?<![[:alnum:]])#{Regexp.escape(text)}(?![[:alnum:]])/ : text
        @traces = quoted | traces_of([*base64s, *other_cases, *passwords], SHORTEST_DERIVED) |
                  traces_of([text.unpack1('H*'), *parts], SHORTEST_PART)
      end

      def in?(other, skeleton)
        other.index(pattern) || traces.any? { |trace| skeleton.include?(trace) }
      end

      private

      def traces_of(spellings, shortest)
        spellings.flat_map { |spelling| Secrets.letters_of(spelling) }.select { |trace| trace.size >= shortest }
      end

      def quoted
        return [] unless text.match?(/[^A-Za-z0-9]/)

        found = traces_of([text], SHORTEST)
        return found if found.any?

        # With so few letters and digits, it is known by its escapes or its symbols.
        unicode = text.dup.force_encoding('UTF-8').scrub
        escaped = [JSON.generate(unicode, ascii_only: true), unicode.dump, CGI.escape(text), CGI.escapeHTML(text)]
        traces_of(escaped, SHORTEST) | [Secrets.unquoted(text)].select { |trace| trace.size >= SHORTEST }
      end

      # Base64 spells a text in one of three ways, by how much comes before it.
      def base64s
        (0..2).filter_map { |skipped| text[skipped..] }.map { |rest| [rest].pack('m0')[0, rest.size * 4 / 3] }
      end

      def other_cases
        text.match?(/\d/) ? [text.upcase, text.downcase] - [text] : []
      end

      # The code may take these out of an address or a document. A known secret or a placeholder needs no trace.
      def passwords
        inner = text.size > MAX_BYTES_SPLIT ? [] : text.scan(INNER_PASSWORD).flatten.compact
        inner.reject { |each| Secrets.known?(each) || each.start_with?(PLACEHOLDER) }
      end

      # The code may use one line of a key, or one field of a document. Those with no digit are too often plain words.
      def parts
        pieces = text.size > MAX_BYTES_SPLIT ? [] : text.split(/["\n]|\\n/)
        pieces.size > 1 ? pieces.grep(/\d/) : []
      end
    end

    @known = {}
    @found = {}
    @names = {}

    class << self
      def all
        @known.values
      end

      def any?
        !@known.empty?
      end

      def known?(text)
        @known.key?(text)
      end

      def note(value)
        (texts_in(value).map(&:strip) - ['']).each do |text|
          @found.clear unless known?(text)
          @known[text] ||= Secret.new(text)
        end
      end

      # The letters and digits of a text, with and without those of its escapes.
      def letters_of(text)
        [text, text.gsub(ESCAPE, '')].map { |each| each.delete('^A-Za-z0-9') }.uniq
      end

      # What is left of a text, whether or not a shell or SQL has quoted it.
      def unquoted(text)
        text.delete(%q('"\\)).squeeze
      end

      def in?(value)
        return false unless any?

        value.is_a?(Hash) ? value.any? { |pair| in?(pair) } : texts_in(value).any? { |text| found_in(text).any? }
      end

      # A secret that stands in a text as it is gets replaced. Any other spelling hides the whole text.
      def hide(value)
        case value
        when Array then value.map { |item| hide(item) }
        when Hash then value.to_h { |key, item| [hide(key), hide(item)] }
        when String then in?(value) ? without_secrets(value.b).force_encoding(value.encoding) : value
        else in?(value) ? HIDDEN : value
        end
      end

      # For the name or path of a resource. Its types stay.
      def hide_titles(path)
        in?(path) ? hide(path.gsub(/(?<=\[)[^\[\]]+(?=\])/) { |title| hide(title) }) : path
      end

      # Names that differ only in a secret must not become one.
      def unique_name(name)
        return name unless in?(name)

        hidden = hide_titles(name)
        number = ((@names[hidden] ||= {})[name] ||= @names[hidden].size + 1)
        number == 1 ? hidden : hidden.sub(/(?=\]?\z)/, " (#{number})")
      end

      def unique_title(name)
        unique_name(name).then { |unique| unique[/\[(.*)\]/m, 1] || unique }
      end

      # Puppet makes a tag of a title, in lower case.
      def hide_tags(tags)
        secrets = @known.keys.select { |text| text.size >= SHORTEST }.map(&:downcase)
        tags.to_a.reject { |tag| secrets.any? { |text| tag.b.include?(text) } }
      end

      private

      def texts_in(value)
        case value
        when String, Numeric then [value.to_s.b]
        when Array then value.flat_map { |item| texts_in(item) }
        when Hash then texts_in(value.values)
        when Puppet::Pops::Types::PSensitiveType::Sensitive then texts_in(value.unwrap)
        when Puppet::Pops::Types::PBinaryType::Binary then texts_in(value.binary_buffer)
        else []
        end
      end

      def found_in(text)
        @found[text] ||= skeleton_of(text).then { |skeleton| all.select { |secret| secret.in?(text, skeleton) } }
      end

      def skeleton_of(text)
        [*letters_of(text), unquoted(text)].join("\0")
      end

      def without_secrets(text)
        found = found_in(text).sort_by { |secret| -secret.text.size }
        rests = found.to_h { |secret| [secret, text.gsub(secret.pattern, ' ')] }
        return HIDDEN.dup if rests.any? { |secret, rest| secret.in?(rest, skeleton_of(rest)) }

        # By way of a mark, or a short secret would be found in the word "redacted".
        found.reduce(text) { |rest, secret| rest.gsub(secret.pattern, "\0") }.gsub("\0", HIDDEN)
      end
    end
  end
end
