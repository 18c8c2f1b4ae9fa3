# Keeps secrets out of Puppet's report and state files, which a title would carry them into.
require_relative '../secrets'

module Papply
  module MaskedReport
    EVENT_FIELDS = %i[message previous_value desired_value historical_value source_description].freeze

    class << self
      def mask(report)
        statuses = report.resource_statuses
        statuses.each_value { |status| status.events.each { |event| mask_event(event) } }
        statuses.replace(statuses.to_h { |name, status| [Secrets.unique_name(name), masked(status)] })
      end

      # Puppet lists the resources in lower case.
      def mask_list(file, names)
        secret = names.select { |name| Secrets.in?(name) }
        hidden = secret.to_h { |name| [name.downcase, Secrets.unique_name(name).downcase] }
        return if hidden.empty? || !File.exist?(file)

        File.write(file, File.read(file, encoding: 'UTF-8').gsub(Regexp.union(hidden.keys), hidden))
      end

      private

      def mask_event(event)
        EVENT_FIELDS.each { |field| event.public_send("#{field}=", Secrets.hide(event.public_send(field))) }
      end

      def masked(status)
        return status unless Secrets.in?(status.containment_path)

        hidden = {
          'resource' => Secrets.unique_name(status.resource), 'title' => Secrets.unique_title(status.resource),
          'containment_path' => status.containment_path.map { |each| Secrets.unique_name(each) },
          'tags' => Secrets.hide_tags(status.tags), 'events' => status.events
        }
        copy = status.class.from_data_hash(status.to_data_hash.merge(hidden))
        status.class::STATES.each { |state| copy.public_send("#{state}=", status.public_send(state)) }
        copy
      end
    end

    Patch.required 'keep secrets out of the report' do
      require 'puppet/transaction'
      calls Puppet::Resource::Status.singleton_class, from_data_hash: 1
      EVENT_FIELDS.each { |field| calls Puppet::Transaction::Event, "#{field}=": 1 }
      override Puppet::Transaction::Report do
        def finalize_report(*)
          super.tap { MaskedReport.mask(self) if Secrets.any? }
        end
      end

      override Puppet::Util::Storage.singleton_class do
        def cache(object)
          super(object.is_a?(Symbol) ? object : Secrets.unique_name(object.to_s))
        end
      end

      override Puppet::Transaction::Persistence do
        %i[get_system_value set_system_value copy_skipped].each do |method|
          define_method(method) { |name, *rest| super(Secrets.unique_name(name), *rest) }
        end
      end

      override Puppet::Resource::Catalog do
        def write_resource_file(*)
          super
          MaskedReport.mask_list(Puppet[:resourcefile], resources.map(&:ref)) if Secrets.any?
        end
      end
    end
  end
end
