# Keeps the operator's own Puppet folders out of a compile for another machine.
require 'fileutils'

module Papply
  module Folders
    class << self
      attr_reader :vardir
      attr_accessor :as_root

      # What a function keeps in the vardir then goes to `dir`.
      def use(dir)
        return unless dir

        FileUtils.mkdir_p(dir)
        Puppet[:vardir] = @vardir = dir
      end

      def as_on_node(json)
        vardir ? json.gsub(JSON.generate(vardir)[1..-2]) { JSON.generate(OF_A_RUN[:vardir])[1..-2] } : json
      end

      def with(folders)
        own = folders.to_h { |name, _| [name, Puppet[name]] }
        folders.each { |name, path| Puppet[name] = path }
        yield
      ensure
        own&.each { |name, path| Puppet[name] = path }
      end

      def defaults_of_root
        @as_root = true
        Puppet::Settings.app_defaults_for_run_mode(Puppet.run_mode).select { |name, _| name.to_s.end_with?('dir') }
      ensure
        @as_root = false
      end
    end

    Patch.required "give $settings the folders of a run, which is root's" do
      calls Puppet::Settings.singleton_class, app_defaults_for_run_mode: 1
      calls Puppet::Settings, set_by_config?: 1

      override Puppet.features.singleton_class do
        def root?(*)
          Folders.as_root || super
        end
      end

      override Puppet::Parser::Scope do
        def merge_settings(*)
          Folders.vardir ? Folders.with(OF_A_RUN) { super } : super
        end
      end
    end

    OF_A_RUN = defaults_of_root.to_h { |name, path| [name, Puppet.settings.set_by_config?(name) ? Puppet[name] : path] }
  end
end
