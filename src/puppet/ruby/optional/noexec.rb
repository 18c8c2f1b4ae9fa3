# Names the external facts that Facter skips silently, because they lie on a file system that is mounted noexec.
module Papply::Noexec
  DATA = %w[.txt .yaml .json].freeze

  def self.warn_about(environment)
    folders = environment.modules.select(&:has_external_facts?).map(&:plugin_fact_directory)
    folders.flat_map { |folder| Dir.children(folder).map { |name| File.join(folder, name) } }.each do |file|
      next if DATA.include?(File.extname(file)) || !File.file?(file) || File.executable?(file) || File.stat(file).mode.nobits?(0o111)

      Puppet::Util::Warnings.warnonce(
        "The facts of #{file} are missing: its file system is mounted noexec. Mount it with exec, or move papply's state-dir."
      )
    end
  end

  PATCH = Papply::Patch.optional 'check that external facts can be run' do
    require 'puppet/indirector/facts/facter'

    override Puppet::Node::Facts::Facter.singleton_class do
      def setup_external_search_paths(request, *)
        PATCH.attempt { Papply::Noexec.warn_about(request.environment) }
        super
      end
    end
  end
end
