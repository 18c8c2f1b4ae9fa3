# Warns when a compile took code or data from outside the commit, or looked there for what the commit holds.
# Puppet has worked out every path by then, with its variables, globs and facts.
require_relative 'papply_checkout'
require_relative 'papply_hiera_paths'

class Puppet::PapplyStrays
  include Puppet::PapplyCheckout

  CODE_CURE = 'In environment.conf, give the path relative to the environment.'.freeze
  DATA_CURE = 'Name the folder in a hiera.yaml of the repository, relative to that file.'.freeze

  def initialize(environment)
    @environment = environment
  end

  # Puppet would apply an empty catalog and call that a success.
  def require_manifest
    return if FACTS[:classified] || manifests.any?

    raise Puppet::Error, "There is no .pp file at #{@environment.manifest}, which is the manifest. #{CODE_CURE}"
  end

  def tell
    warnings = [*stray_settings, *stray_manifests, *stray_modules, *missing_modules, *stray_hiera_config, *stray_data]
    warnings.uniq.each { |text| Puppet.warning(text) }
  rescue StandardError => e
    Puppet.warning("papply could not check where the code and data came from: #{e.message}")
  end

  private

  def manifests
    path = @environment.manifest.to_s
    return [path].select { |file| File.exist?(file) } unless File.directory?(path)

    @manifests ||= Dir.glob('**/*.pp', base: path).map { |name| File.join(path, name) }
  end

  def stray_settings
    %w[environment.conf hiera.yaml].reject { |name| holds?(File.join(ENVIRONMENT, name)) }.map do |name|
      "#{name} is a symlink to #{real(File.join(ENVIRONMENT, name))}, which is not part of the commit. Commit the file itself."
    end
  end

  def stray_manifests
    return missing('The manifest setting', @environment.manifest.to_s, true, [], CODE_CURE) if manifests.empty?

    manifests.reject { |file| holds?(file) }.first(1).map do |file|
      "The manifest #{real(file)} is not part of the commit. #{CODE_CURE}"
    end
  end

  # Modules that the machine itself has, as from a package, are as they should be.
  def stray_modules
    outside = @environment.modules.reject { |mod| holds?(mod.path) }
    outside.group_by { |mod| File.dirname(real(mod.path)) }.filter_map do |dir, modules|
      linked = modules.any? { |mod| named_inside?(mod.path) }
      next unless linked || in_other_checkout?(dir) || (named_by_site?(dir) && unused_twin(dir, module_dirs))

      cure = linked ? 'A symlink in the repository leads there.' : 'Take that folder out of the modulepath, or remove it.'
      "These modules come from #{dir}, which is not part of the commit: #{modules.map(&:name).sort.first(10).join(', ')}. #{cure}"
    end
  end

  def missing_modules
    climbs = @environment.configuration.raw_setting(:modulepath).to_s.match?(/\.\.|\$\{?environmentpath/)
    module_dirs.select { |dir| named_by_site?(dir) }.filter_map do |dir|
      missing('The modulepath', dir, climbs, module_dirs, CODE_CURE)
    end
  end

  # The environment that `apply` compiles in is a copy that has lost the folders that are missing.
  def module_dirs
    @module_dirs ||= Puppet.lookup(:environments).get!(@environment.name).full_modulepath
  end

  # Puppet's default folders are missing on most machines.
  def named_by_site?(dir)
    Puppet.settings.set_by_config?(:basemodulepath) || !Puppet[:basemodulepath].split(':').include?(dir)
  end

  def stray_hiera_config
    file = Puppet[:hiera_config].to_s
    return if file.empty? || holds?(file)

    cure = "To use the commit's, name it in papply's hiera-config setting."
    return "The global Hiera config #{real(file)} is not part of the commit. #{cure}" if stale?(file)

    used = [File.join(ENVIRONMENT, 'hiera.yaml')]
    missing('hiera_config in puppet.conf', file, false, used, cure) if Puppet.settings.set_by_config?(:hiera_config)
  end

  # Data that belongs to the machine, such as its secrets, is as it should be.
  def stray_data
    datadirs = Puppet::PapplyHieraPaths.datadirs
    datadirs.values.filter_map do |datadir|
      outside = datadir.files.reject { |file| holds?(file) }
      stray = outside.find { |file| stale?(file) } || (outside.first if unused_twin(datadir.path, datadirs.keys))
      next "Hiera reads #{real(stray)}, which is not part of the commit. #{DATA_CURE}" if stray

      climbs = datadir.climbs || !datadir.path.start_with?('/')
      missing("Hiera's datadir", datadir.path, climbs, datadirs.keys, DATA_CURE)
    end
  end

  def stale?(file)
    File.exist?(file) && in_other_checkout?(file)
  end

  # Puppet passes over what is missing. That is news if it is missing only because the checkout is papply's.
  def missing(setting, path, climbs, used, cure)
    return if File.exist?(path) || holds?(path)

    twin = unused_twin(path, used)
    return "#{setting} names #{path}, which does not exist, so the commit's \"#{shown(twin)}\" is not used. #{cure}" if twin
    return "#{setting} leads through a symlink to #{real(path)}, which does not exist." if named_inside?(path)

    "#{setting} leads out of the commit to #{path}, which does not exist. #{cure}" if climbs
  end

  def unused_twin(path, used)
    twin = twin_of(path) unless holds?(path)
    twin if twin && used.none? { |each| within?(real(twin), real(each)) || within?(real(each), real(twin)) }
  end

  module AroundCompile
    def compile(*)
      strays = Puppet::PapplyStrays.new(environment)
      strays.require_manifest
      begin
        super
      ensure
        strays.tell
      end
    end
  end
end

Puppet::Parser::Compiler.prepend(Puppet::PapplyStrays::AroundCompile)
