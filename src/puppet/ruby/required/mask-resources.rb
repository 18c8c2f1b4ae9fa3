# Treats a resource that holds a secret as if the code had said Sensitive. That also hides the value that it replaces.
require_relative '../secret-places'
require_relative '../secrets'

module Papply
  module MaskedResources
    EXEC_INPUTS = %i[command onlyif unless refresh environment].freeze

    class << self
      def around_sync(resource)
        @catalog = resource.catalog
        holding = holding_in(resource)
        marked = holding | SecretPlaces.parameters_of(resource)
        return yield if marked.empty?

        mark(resource, marked)
        return yield if resource.noop?

        # Before the sync, in case the run is killed.
        SecretPlaces.set(resource, marked) if holding.any?
        yield.tap { |status| after_sync(resource, holding) unless status.failed }
      end

      # Whether a resource of this type is, or will be, marked.
      def any_of?(type)
        return false unless @catalog

        (@types ||= {}).fetch(type) do
          marks = @catalog.resources.grep(type).flat_map { |each| holding_in(each) | SecretPlaces.parameters_of(each) }
          @types[type] = marks.any?
        end
      end

      private

      def holding_in(resource)
        Secrets.any? ? resource.parameters.select { |_, part| Secrets.in?(given_to(part)) }.keys : []
      end

      def after_sync(resource, holding)
        return SecretPlaces.set(resource, holding) unless resource.type == :file

        is_replaced = resource.deleting? || (resource.parameter(:content) && resource.replace?)
        SecretPlaces.forget(resource) if is_replaced && holding.empty?
      end

      # A file's content has become a checksum by now.
      def given_to(part)
        return part.actual_content if part.respond_to?(:actual_content)

        part.is_a?(Puppet::Property) ? part.shouldorig : part.value
      end

      def mark(resource, names)
        names += mark_file(resource) if resource.type == :file && (names & %i[content source]).any?
        names += %i[command onlyif unless] if resource.type == :exec && (names & EXEC_INPUTS).any?
        names.filter_map { |name| resource.parameter(name) }.each { |part| part.sensitive = true }
      end

      # A copy beside the file, as with backup => '.bak', is as private as the file.
      def mark_file(file)
        file[:backup] = false unless file[:backup].to_s.start_with?('.')
        # Puppet would make this only later, from the source.
        file.newattr(:content) if file.parameter(:source)
        %i[ensure content source checksum_value]
      end
    end

    Patch.required 'keep secrets out of diffs and backups' do
      require 'puppet/provider/parsedfile'
      require 'puppet/transaction'
      calls Puppet::Parameter, 'sensitive=': 1
      calls Puppet::Property, shouldorig: 0
      calls Puppet::Type.type(:file).attrclass(:content), actual_content: 0
      calls Puppet::Util::Storage.singleton_class, cache: 1
      # This late, a file that concat puts together has its content, and a Deferred value is known.
      override Puppet::Transaction::ResourceHarness do
        def evaluate(resource, *)
          MaskedResources.around_sync(resource) { super }
        end
      end

      # Types such as mount put their whole file in the filebucket, before the first change to any of its lines.
      override Puppet::Provider::ParsedFile.singleton_class do
        def backup_target(*)
          super unless MaskedResources.any_of?(resource_type)
        end
      end
    end
  end
end
