# Names the external facts that Facter skips without a word, because they lie on a file system that is mounted noexec.
require 'puppet/indirector/facts/facter'

module Puppet::PapplyNoexec
  DATA = %w[.txt .yaml .json].freeze

  def setup_external_search_paths(request)
    folders = request.environment.modules.select(&:has_external_facts?).map(&:plugin_fact_directory)
    folders.flat_map { |folder| Dir.children(folder).map { |name| File.join(folder, name) } }.each do |file|
      next if DATA.include?(File.extname(file)) || !File.file?(file) || File.executable?(file) || File.stat(file).mode.nobits?(0o111)

      Puppet::Util::Warnings.warnonce(
        "The facts of #{file} are missing: its file system is mounted noexec. Mount it with exec, or move papply's state-dir."
      )
    end
    super
  end

  Puppet::Node::Facts::Facter.singleton_class.prepend(self)
end
