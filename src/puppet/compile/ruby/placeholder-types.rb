# Lets a placeholder pass for any type that what it stands for could have.
module Papply
  module PlaceholderTypes
    Types = Puppet::Pops::Types
    OF_TEXT = [Types::PStringType, Types::PPatternType, Types::PEnumType].freeze
    ANY_SECRET = Types::TypeParser.singleton.parse('String[1]')

    class << self
      # Types are asked very often, so each is patched only once there is a placeholder that it could refuse.
      def admit_text
        @admit_text ||= patch(OF_TEXT)
      end

      def admit_anything
        admit_text
        @admit_anything ||= begin
          types = ObjectSpace.each_object(Types::PAnyType.singleton_class).reject(&:singleton_class?) - OF_TEXT
          patch(types.select { |type| type.method_defined?(:instance?, false) })
        end
      end

      # The block gives Puppet's own answer.
      def fits?(type, placeholder)
        expression = Evaluation.current
        return yield unless expression && depends_on_secret?(type, placeholder)
        return yield.tap { expression.doubt } if expression.match?

        expression.gap 'a secret could not be checked against its type'
        true
      end

      private

      def depends_on_secret?(type, placeholder)
        return true if Placeholders.unknown?(placeholder)

        case type
        when *OF_TEXT then placeholder.is_a?(String) && !type.assignable?(ANY_SECRET)
        when Types::PArrayType, Types::PTupleType then placeholder.is_a?(Array)
        end
      end

      def patch(types)
        Patch.required 'let a placeholder pass for a secret of any form' do
          types.each do |type|
            override type do
              def instance?(value, _guard = nil)
                Placeholders.one?(value) ? PlaceholderTypes.fits?(self, value) { super } : super
              end
            end
          end
        end
      end
    end
  end
end
