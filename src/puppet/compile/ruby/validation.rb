# Has a resource's type check its parameters, and tells the catalog's faults from what only the machine can judge.
require_relative 'machine'
require_relative 'placeholders'

module Papply
  class Validation
    # These types check their parameters in the same way on any machine. Others may ask a provider, or the machine.
    PORTABLE = %w[File Exec].freeze
    WINDOWS_PATH = %r{\b[a-z]:[\\/]|\\\\}i.freeze
    RELATIONSHIPS = %i[before require notify subscribe].freeze

    class << self
      attr_accessor :current

      # Gives `value` in place of an error that the machine might not have.
      def excusing(value, &check)
        check.call
      rescue StandardError => e
        raise unless current&.excuse(e, value, &check)

        current.excused = true
        value
      end
    end

    # Why a run would fail, if it would.
    attr_reader :fault
    # Whether an error was passed over, which a later one may follow from.
    attr_writer :excused

    def initialize(resource, windows)
      @resource = resource
      @windows = windows
    end

    # The resource as a run has it. One that cannot be made still keeps its place in the order.
    def convert(catalog)
      Validation.current = self
      copy = copy_for(catalog)
      check_windows_path(copy[:path] || copy.title) if @windows && copy.type == 'File'
      copy.to_ral
    rescue StandardError => e
      @fault = Values.text(e.message) unless excuse(e, nil)
      Puppet::Type.type(:component).new(name: @resource.ref, **@resource.to_hash.slice(*RELATIONSHIPS).compact)
    ensure
      Validation.current = nil
    end

    # Notes a gap, unless the error is certain. It is about the value, or about what its own words quote.
    def excuse(error, value, &check)
      suspects = [value, (error.is_a?(Puppet::ResourceError) ? error.cause || error : error).message]
      type = @resource.type
      if Placeholders.within?(suspects)
        Gaps.noted << "Some #{type} resources could not be fully checked, since they hold a secret or a Deferred value."
      elsif @windows && suspects.flatten.any? { |each| Values.text(each).match?(WINDOWS_PATH) }
        Gaps.noted << "The Windows paths of #{type} resources can be checked only on the machine."
      elsif !PORTABLE.include?(type) && !certain?(error, value, &check)
        Gaps.noted << "Some #{type} resources can be checked only on the machine."
      end
    end

    private

    # Once an error is certain, so are those that Puppet wraps it in.
    def certain?(error, value, &check)
      return true if @certain || error.message.include?('Invalid value')
      return false if !check || @excused || @windows || (value.nil? && !known_whole?)

      # The second try must meet the same error, and not excuse it.
      Validation.current = nil
      @certain = Machine.fails_anywhere?(&check)
    ensure
      Validation.current = self
    end

    # A check of the whole resource reads every parameter, and those differ with the provider that is chosen.
    def known_whole?
      values = @resource.to_hash.values
      !Placeholders.within?(values) && Deferreds.within(values).empty? && @resource.resource_type.providers.size < 2
    end

    def copy_for(catalog)
      copy = @resource.copy_as_resource
      copy.catalog = catalog
      copy.keys.select { |name| Deferreds.within(copy[name]).any? }.each do |name|
        RELATIONSHIPS.include?(name) ? copy.delete(name) : copy[name] = Placeholders.unknown(@resource.ref, name)
      end
      # A file takes any other word for the target of a link.
      copy.delete(:ensure) if Placeholders.one?(copy[:ensure])
      copy
    end

    # This machine's Puppet would accept /etc/motd.
    def check_windows_path(path)
      return if !path.is_a?(String) || Puppet::Util.absolute_path?(path, :windows)

      raise Puppet::Error, "File paths must be fully qualified on Windows, not '#{path}'"
    end

    Patch.required 'check a resource that holds a placeholder' do
      calls Puppet::Resource, copy_as_resource: 0, to_ral: 0

      override Puppet::Parameter do
        def validate(value, *)
          Validation.excusing(value) { super }
        end

        def munge(value, *)
          Validation.excusing(value) { super }
        end
      end

      # Older releases of Puppet 7 lack it, and there the resource is not made.
      if Puppet::Type.method_defined?(:validate_resource)
        override Puppet::Type do
          def validate_resource(*)
            Validation.excusing(nil) { super }
          end
        end
      end
    end
  end
end
