module Papply
  # The machine's r10k.yaml, as r10k reads it, with papply's own cache and plain git.
  class Settings
    include R10K::Logging

    # Without the `sources` and logs of a server, which papply has its own of.
    LEFT_OUT = %i[sources postrun logging purgedirs].freeze
    RUGGED_CREDENTIALS = %i[private_key oauth_token github_app_key].freeze

    def initialize(cache)
      @cache = cache
    end

    def apply
      site = read
      warn_of_losses(site)
      own = { cachedir: @cache, git: section(site, :git).merge(provider: 'shellgit'),
              deploy: section(site, :deploy).slice(:exclude_spec) }
      settings = R10K::Settings.global_settings.evaluate(site.reject { |name, _| LEFT_OUT.include?(name) }.merge(own))
      R10K::Initializers::GlobalInitializer.new(settings).call
      settings
    rescue R10K::Settings::Collection::ValidationError => e
      raise ArgumentError, "#{@file}: #{e.format}"
    end

    private

    def read
      # r10k looks in the working directory first, but an r10k.yaml in a repository is there to be copied to servers.
      loader = Dir.chdir(__dir__) { R10K::Settings::Loader.new }
      @file = loader.search
      @file ? loader.read(@file) : {}
    rescue StandardError => e
      logger.warn "#{@file} is ignored: #{e.message}"
      {}
    end

    def section(settings, name)
      settings[name].is_a?(Hash) ? settings[name] : {}
    end

    def warn_of_losses(site)
      lose('postrun', 'it runs no command after an install') if site[:postrun]
      lose('write_lock', 'use "papply disable" or "papply pin"') if section(site, :deploy)[:write_lock]
      names = section(site, :sources).values.grep(Hash).map { |source| source[:puppetfile_name] }
      lose('puppetfile_name', 'it reads only Puppetfile') if (names - [nil, 'Puppetfile']).any?
      git = section(site, :git)
      return unless git[:provider].to_s == 'rugged'

      given = [git, *git[:repositories]].flat_map(&:keys).map(&:to_sym) & RUGGED_CREDENTIALS
      given.each { |name| lose(name, 'it fetches with plain git, and the credentials in its own config') }
    end

    def lose(setting, why)
      logger.warn "papply ignores \"#{setting}\" in #{@file}: #{why}."
    end
  end
end
