# Values as `lookup` and `why` show them. Make one after the compile, when every secret is known.
module Papply
  class Redactor
    HIDDEN = '[redacted]'.freeze
    # A shorter secret is hidden only where it is the whole text, since it would be found inside any word.
    MIN_INSIDE = 4

    def initialize(reveal)
      @reveal = reveal
      @secrets = reveal ? [] : Values.secrets - ['']
      @inside = Regexp.union(@secrets.select { |secret| secret.size >= MIN_INSIDE }.sort_by { |secret| -secret.size })
    end

    def of(value)
      case value
      when Values::Sensitive then @reveal ? of(value.unwrap) : HIDDEN
      when Array then value.map { |item| of(item) }
      when Hash then value.to_h { |key, item| [masked(Values.text(key)), of(item)] }
      else masked(Values.plain(value))
      end
    end

    def hide(value)
      @reveal ? of(value) : HIDDEN
    end

    # For an answer of papply's own making, in which a title can hold a secret. Its symbols and numbers stay.
    def texts_of(answer)
      case answer
      when Array then answer.map { |item| texts_of(item) }
      when Hash then answer.transform_values { |item| texts_of(item) }
      when String then masked(answer)
      else answer
      end
    end

    private

    def masked(value)
      return HIDDEN if value.is_a?(Numeric) && value.to_s.match?(@inside)
      return value unless value.is_a?(String)

      @secrets.include?(value) ? HIDDEN : value.gsub(@inside, HIDDEN)
    end
  end
end
