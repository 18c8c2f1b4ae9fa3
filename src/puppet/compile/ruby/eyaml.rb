# Stands in for hiera-eyaml. Each secret becomes a placeholder.
class Hiera
  module Backend
    module Eyaml
      module Options
        def self.set(_options); end
      end

      module Parser
        module ParserFactory
          Token = Struct.new(:to_plain_text)

          def self.hiera_backend_parser
            self
          end

          def self.parse(text)
            [Token.new(text.gsub(/ENC\[.*?\]/m) { |secret| Papply::Placeholders.secret(secret) })]
          end
        end
      end
    end
  end
end
