# Treats a resource that holds a secret as if the code had said Sensitive. That also hides the value that it replaces.
require_relative '../secrets'

module Papply
  module MaskedResources
    class << self
      # The old value outlives the secret: it is still there when a commit takes the secret, or the whole file, away.
      # So Puppet's state remembers the marks until the resource has been synced without them.
      def around_sync(resource)
        @catalog = resource.catalog
        holding = holding_in(resource)
        marked = holding | remembered_for(resource)
        return yield if marked.empty?

        mark(resource, marked)
        status = yield
        is_synced = !status.failed && status.events.none? { |event| event.status == 'noop' }
        remember(resource, is_synced ? holding : marked)
        status
      end

      # Whether a resource of this type is, or will be, marked.
      def any_of?(type)
        return false unless @catalog

        (@types ||= {}).fetch(type) do
          @types[type] = @catalog.resources.grep(type).any? { |each| (holding_in(each) | remembered_for(each)).any? }
        end
      end

      private

      def holding_in(resource)
        Secrets.any? ? resource.parameters.select { |_, part| Secrets.in?(given_to(part)) }.keys : []
      end

      def remembered_for(resource)
        Puppet::Util::Storage.state.fetch(key_of(resource), {}).fetch(:papply_secrets, [])
      end

      # A file's content has become a checksum by now.
      def given_to(part)
        return part.actual_content if part.respond_to?(:actual_content)

        part.is_a?(Puppet::Property) ? part.shouldorig : part.value
      end

      def key_of(resource)
        Secrets.unique_name(resource.type == :file ? "File[#{resource[:path]}]" : resource.ref)
      end

      def remember(resource, names)
        memory = Puppet::Util::Storage.cache(key_of(resource))
        names.empty? ? memory.delete(:papply_secrets) : memory[:papply_secrets] = names
      end

      def mark(resource, names)
        names += mark_file(resource) if resource.type == :file && (names & %i[content source]).any?
        names += %i[command onlyif unless] if resource.type == :exec
        names.filter_map { |name| resource.parameter(name) }.each { |part| part.sensitive = true }
      end

      # A copy beside the file, as with backup => '.bak', is as private as the file.
      def mark_file(file)
        file[:backup] = false unless file[:backup].to_s.start_with?('.')
        %i[ensure content source checksum_value]
      end
    end

    Patch.required 'keep secrets out of diffs and backups' do
      require 'puppet/provider/parsedfile'
      require 'puppet/transaction'
      calls Puppet::Parameter, 'sensitive=': 1
      calls Puppet::Property, shouldorig: 0
      calls Puppet::Type.type(:file).attrclass(:content), actual_content: 0
      calls Puppet::Util::Storage.singleton_class, state: 0, cache: 1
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
