# The question "entry": what other machines may know of a node.
require_relative '../entry'
require_relative '../node-list'
require_relative 'placeholders'
require_relative 'validation'

module Papply
  # Puppet checks a native type only where it is collected, so one machine's bad fact would stop every collector.
  class CheckedEntry < Entry
    class << self
      attr_writer :disguises

      def of(catalog)
        new(catalog, NodeList::JOB[:kept]).to_h(NodeList.asks)
      end

      # Each letter and digit becomes the next of its kind, so that a hex number stays one.
      def disguise(value)
        return value unless @disguises && value.is_a?(String) && value.valid_encoding? && !Placeholders.one?(value)

        value.tr('0-9a-zA-Z', '1-90b-fah-zgB-FAH-ZG')
      end
    end

    private

    def objection(value)
      Placeholders.one?(value) ? 'holds a secret' : super
    end

    def parameters_of(resource)
      super.tap do
        fault = bad_value(resource) if resource.exported? && resource.builtin_type?
        raise Unshareable, "a collector could not use it. #{Values.text(fault).chomp('.')}" if fault
      end
    end

    # Only single values count, since a collector can add parameters. An Exec's commands depend on such a `path`.
    def bad_value(resource)
      return if resource.type == 'Exec'

      Folders.as_root = true
      validation = Validation.new(resource, false)
      Node.with_own_facts { validation.convert(Puppet::Resource::Catalog.new) }
      validation.fault if validation.fault&.start_with?('Parameter ')
    end
  end

  Patch.required 'tell what is worked out from a Sensitive value' do
    override Values::Sensitive do
      def initialize(*arguments)
        super(*arguments.map { |value| CheckedEntry.disguise(value) })
      end
    end
  end

  QUESTIONS['entry'] = lambda do |node, arguments|
    Placeholders.salt = arguments['disguise']
    CheckedEntry.disguises = arguments['disguise'] == 'all'
    CheckedEntry.of(Puppet::Parser::Compiler.compile(node)).merge(usesSecrets: Placeholders.used? || Secrets.any?)
  end
end
