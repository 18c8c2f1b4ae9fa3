# Stands in for hiera-eyaml. Each secret becomes a placeholder that changes when its ciphertext does.
require 'digest'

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
            [Token.new(text.gsub(/ENC\[.*?\]/m) { |secret| "eyaml-secret-#{Digest::SHA256.hexdigest(secret.gsub(/\s/, ''))[0, 24]}" })]
          end
        end
      end
    end
  end
end
