# Warns when a compile took code or data from outside the commit, or looked there for what the commit holds.
# Puppet has worked out every path by then, with its variables, globs and facts.
require_relative '../checkout'

class Papply::Strays
  include Papply::Checkout

  DATA_HINT = 'Name the folder in a hiera.yaml of the repository, relative to that file.'.freeze

  # `climbs` says that a hiera.yaml of the commit may have reached it through "..".
  Datadir = Struct.new(:path, :climbs, :files)

  # Where Hiera has looked, by path.
  def self.datadirs
    @datadirs ||= {}
  end

  def initialize(environment)
    @environment = environment
  end

  def warnings
    [*stray_settings, *stray_manifests, *stray_modules, *missing_modules, *stray_hiera_config, *stray_data].uniq
  end

  private

  def stray_settings
    %w[environment.conf hiera.yaml].reject { |name| holds?(File.join(ENVIRONMENT, name)) }.map do |name|
      "#{name} is a symlink to #{real(File.join(ENVIRONMENT, name))}, which is not part of the commit. Commit the file itself."
    end
  end

  def stray_manifests
    files = manifests(@environment)
    return missing('The manifest setting', @environment.manifest.to_s, true, [], PATH_HINT) if files.empty?

    files.reject { |file| holds?(file) }.first(1).map do |file|
      "The manifest #{real(file)} is not part of the commit. #{PATH_HINT}"
    end
  end

  # Modules that the machine itself has, as from a package, are as they should be.
  def stray_modules
    outside = @environment.modules.reject { |mod| holds?(mod.path) }
    outside.group_by { |mod| File.dirname(real(mod.path)) }.filter_map do |dir, modules|
      linked = modules.any? { |mod| named_inside?(mod.path) }
      next unless linked || in_other_checkout?(dir) || (named_by_site?(dir) && unused_copy(dir, module_dirs))

      hint = linked ? 'A symlink in the repository leads there.' : 'Take that folder out of the modulepath, or remove it.'
      "These modules come from #{dir}, which is not part of the commit: #{modules.map(&:name).sort.first(10).join(', ')}. #{hint}"
    end
  end

  def missing_modules
    climbs = @environment.configuration.raw_setting(:modulepath).to_s.match?(/\.\.|\$\{?environmentpath/)
    module_dirs.select { |dir| named_by_site?(dir) }.filter_map do |dir|
      missing('The modulepath', dir, climbs, module_dirs, PATH_HINT)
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

    hint = "To use the commit's, name it in papply's hiera-config setting."
    return "The global Hiera config #{real(file)} is not part of the commit. #{hint}" if stale?(file)

    used = [File.join(ENVIRONMENT, 'hiera.yaml')]
    missing('hiera_config in puppet.conf', file, false, used, hint) if Puppet.settings.set_by_config?(:hiera_config)
  end

  # Data that belongs to the machine, such as its secrets, is as it should be.
  def stray_data
    datadirs = Papply::Strays.datadirs
    datadirs.values.filter_map do |datadir|
      outside = datadir.files.reject { |file| holds?(file) }
      stray = outside.find { |file| stale?(file) } || (outside.first if unused_copy(datadir.path, datadirs.keys))
      next "Hiera reads #{real(stray)}, which is not part of the commit. #{DATA_HINT}" if stray

      climbs = datadir.climbs || !datadir.path.start_with?('/')
      missing("Hiera's datadir", datadir.path, climbs, datadirs.keys, DATA_HINT)
    end
  end

  def stale?(file)
    File.exist?(file) && in_other_checkout?(file)
  end

  # Puppet ignores what is missing. That is worth a warning if it is missing only because the checkout is papply's.
  def missing(setting, path, climbs, used, hint)
    return if File.exist?(path) || holds?(path)

    copy = unused_copy(path, used)
    return "#{setting} names #{path}, which does not exist, so the commit's \"#{in_repository(copy)}\" is not used. #{hint}" if copy
    return "#{setting} leads through a symlink to #{real(path)}, which does not exist." if named_inside?(path)

    "#{setting} leads out of the commit to #{path}, which does not exist. #{hint}" if climbs
  end

  def unused_copy(path, used)
    copy = same_path_inside(path) unless holds?(path)
    copy if copy && used.none? { |each| within?(real(copy), real(each)) || within?(real(each), real(copy)) }
  end

  PATCH = Papply::Patch.optional 'check where the code and data came from' do
    require 'puppet/parser/compiler'
    require 'puppet/pops/lookup/hiera_config'

    override Puppet::Parser::Compiler do
      def compile(*)
        super
      ensure
        PATCH.attempt { Papply::Strays.new(environment).warnings.each { |text| Puppet.warning(text) } }
      end
    end

    override Puppet::Pops::Lookup::HieraConfig do
      def initialize(_root, file, config, *)
        @papply_climbs = PATCH.attempt { !file.nil? && Papply::Checkout.holds?(file.to_s) && config.to_s.include?('..') }
        super
      end

      %i[resolve_paths expand_globs expand_mapped_paths].each do |name|
        define_method(name) do |datadir, *rest|
          super(datadir, *rest).tap { |locations| PATCH.attempt { papply_note(datadir.to_s, locations) } }
        end
      end

      def papply_note(datadir, locations)
        seen = Papply::Strays.datadirs[datadir] ||= Datadir.new(datadir, @papply_climbs, [])
        seen.files |= locations.select(&:exist?).map(&:to_s)
      end
    end
  end
end
