# Runs inside r10k, and does the part of `r10k deploy` that installs one environment's modules. r10k itself reads
# r10k.yaml and the Puppetfile. Nothing is purged, since the tree is fresh: all else in it is the repository's own.
require 'fileutils'
require 'json'
require 'pathname'
require 'r10k/action/deploy/environment'
require 'r10k/environment'
require 'r10k/initializers'
require_relative 'copies'
require_relative 'describe'
require_relative 'logins'
require_relative 'settings'

module Papply
  # The checkout, as the environment that r10k would have made of its branch.
  class Environment < R10K::Environment::Base
    # Whether the Puppetfile used :control_branch.
    attr_reader :asked_for_branch

    def ref
      @asked_for_branch = true
      name
    end
  end

  # r10k brings its cache up to date if the ref can move, and then asks the server again for a first clone.
  # Every release is a first clone, so take it from the cache.
  module CloneFromCache
    def clone(remote, opts = {})
      git ['clone', '--shared', '--no-checkout', @cache_repo.git_dir.to_s, path.to_s]
      git ['remote', 'set-url', 'origin', remote], path: path.to_s
      checkout(opts.fetch(:ref))
    end
  end

  # git's errors name only a folder in the cache.
  module NamedInErrors
    def sync(*)
      super
    rescue StandardError => e
      said = R10K::Errors::Formatting.format_exception(e)
      raise said.include?("'#{name}'") ? said : "#{title}:\n#{said}"
    end
  end

  class Install
    include R10K::Logging

    FORGE_VERSION = /\A\d+\.\d+\.\d+/.freeze

    def initialize(job)
      @job = job
    end

    def call
      settings = Settings.new(@job[:cache]).apply
      R10K::Git.thin_repository.prepend(CloneFromCache)
      Logins.hide
      environment = environment_for(settings)
      declared = environment.modules.grep_v(R10K::Module::Local).each { |mod| require_inside(mod.dirname) }
      held, wanted = declared.partition { |mod| held?(mod.path) }
      held.grep(R10K::Module::Forge).each { |mod| compare_with_committed(mod) }
      wanted.grep(R10K::Module::Forge).each { |mod| carry_over(mod) }
      wanted.each { |mod| mod.extend(NamedInErrors) }
      sync(wanted, settings[:pool_size])
      wanted.each { |mod| note_use_of_cache(mod) }
      modules = wanted.map { |mod| Describe.call(mod) }
      # A later commit may no longer hold what this one does.
      copies = Copies.call(wanted, modules, @job[:root]) if held.empty?
      answer = { modules: modules, tiedToBranch: tied_to_branch?(environment), copies: copies }
      File.write(@job[:answer], JSON.generate(answer.compact))
    rescue StandardError => e
      logger.error R10K::Errors::Formatting.format_exception(e)
      # After a dropped connection papply tries again, and must not take these for the repository's own.
      wanted&.each { |mod| FileUtils.rm_rf(mod.path) }
      exit 1
    end

    private

    def environment_for(settings)
      deploy = R10K::Action::Deploy::Environment.new({}, [], settings)
      overrides = deploy.instance_variable_get(:@settings)[:overrides]
      Environment.new(@job[:branch], *File.split(@job[:dir]), { overrides: overrides })
    end

    # A Puppetfile can also ask r10k's loader for the environment's name.
    def tied_to_branch?(environment)
      environment.asked_for_branch || File.binread(File.join(@job[:dir], 'Puppetfile')).include?('librarian.environment')
    end

    # A plan or a fetch must change nothing on the machine.
    def require_inside(dir)
      existing = Pathname.new(dir).ascend.find(&:exist?)
      return if "#{existing.realpath}/".start_with?("#{File.realpath(@job[:root])}/")

      raise ArgumentError, "#{dir} is outside the repository. Give moduledir and install_path as relative paths."
    end

    # An empty folder is a submodule's. One with only the likes of .gitkeep just keeps a place.
    def held?(path)
      return path.exist? if path.symlink? || !path.directory?

      path.empty? || Dir.children(path).any? { |name| !name.start_with?('.') }
    end

    def compare_with_committed(mod)
      asked = Describe.asked_version(mod)
      committed = mod.metadata&.version
      return unless asked.is_a?(String) && committed && committed != asked

      logger.warn "The Puppetfile asks for #{mod.title} #{asked}, but the repository holds #{committed}, which papply " \
                  'does not replace. Remove one of the two.'
    end

    # r10k updates an environment in place. So a Forge module that is there already needs no Forge, and one with no
    # version stays as it is.
    def carry_over(mod)
      previous = @job[:previous] or return
      version = previous[:modules].find { |each| each[:name].tr('/', '-') == mod.title }&.fetch(:version)
      return unless version&.match?(FORGE_VERSION)

      unless Describe.asked_version(mod)
        # Another branch may hold a version that this one would never have chosen.
        return unless previous[:sameBranch]

        mod.instance_variable_set(:@expected_version, version)
      end
      copy_from(previous[:root], mod) if previous[:root]
    end

    def copy_from(root, mod)
      source = Pathname.new(root) + mod.path.relative_path_from(Pathname.new(@job[:root]))
      return unless (source + 'metadata.json').file? && !(source + '.git').exist?

      FileUtils.rm_rf(mod.path)
      FileUtils.mkdir_p(mod.dirname)
      FileUtils.cp_r(source, mod.path, preserve: true)
    end

    def sync(modules, pool_size)
      # Before r10k 3.9, only its own commands could use several threads.
      return modules.each(&:sync) unless defined?(R10K::ContentSynchronizer)

      R10K::ContentSynchronizer.concurrent_sync(modules, pool_size, logger)
    end

    # papply drops the caches that have long gone untouched, and one that needs no fetch is still in use.
    def note_use_of_cache(mod)
      FileUtils.touch(mod.repo.cache.git_dir) if mod.respond_to?(:repo)
      FileUtils.touch(mod.tarball.cache_dirname) if mod.respond_to?(:tarball)
    end
  end
end

job = JSON.parse(File.read(File.join(__dir__, 'job.json')), symbolize_names: true)
Papply::Install.new(job).call
