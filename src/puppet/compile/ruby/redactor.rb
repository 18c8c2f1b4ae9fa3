# Values as `lookup` and `why` show them. Use it after the compile, when every secret is known.
require_relative '../secrets'

module Papply
  class Redactor
    HIDDEN = Secrets::HIDDEN

    def initialize(reveal)
      @reveal = reveal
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

    # A level of Hiera has its values as they were before they were opened.
    def masked(value)
      value = value.gsub(Encrypted::VALUE, '[encrypted]') if value.is_a?(String) && value.valid_encoding?
      @reveal ? value : Secrets.hide(value)
    end
  end
end
