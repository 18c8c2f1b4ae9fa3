# Notes the legacy facts that the code reads and the node lacks. Puppet gives undef, and the code takes another branch.
module Papply
  module LegacyFacts
    NAMES = %w[
      architecture bios_\w+ blockdevice\w+ domain fqdn gid hardwareisa hardwaremodel hostname id interfaces
      (ip|mac)address\w* lsb\w+ manufacturer (memory|swap)(size|free)(_mb)? netmask\w* operatingsystem\w* osfamily
      (physical)?processorcount productname ruby(platform|sitedir|version) selinux(_(config|current|enforced)\w*)?
      serialnumber uptime(_days|_hours|_seconds)? uuid
    ].freeze
    LEGACY = /\A(#{NAMES.join('|')})\z/.freeze

    # Puppet reads $facts with fetch.
    module NotesWhatIsMissing
      def fetch(name, *)
        LegacyFacts.note(name) unless key?(name)
        super
      end
    end

    class << self
      def lacked
        @lacked ||= []
      end

      def note(name)
        bare = name.to_s.delete_prefix('::')
        @lacked = lacked | [bare] if bare.match?(LEGACY)
      end

      # What papply or PuppetDB saved has an environment, and all that a run has, even if Puppet has dropped these.
      def watch(facts, environment)
        @watching = environment.nil? && !facts.key?('osfamily')
        facts.extend(NotesWhatIsMissing) if @watching
      end

      attr_reader :watching
    end

    Patch.optional 'tell which legacy facts the code needs' do
      override Puppet::Parser::Scope do
        def variable_not_found(name, *)
          LegacyFacts.note(name) if LegacyFacts.watching
          super
        end
      end
    end
  end
end
