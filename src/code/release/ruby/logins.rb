require 'r10k/git/stateful_repository'

module Papply
  # Keeps the login in an address out of whatever is stored. r10k gets `https://***@HOST/PATH`, and git is told through
  # its environment what that stands for. See logins.ts.
  module Logins
    LOGIN = %r{\A(\w+://)?[^/]*@}.freeze
    WEB_LOGIN = %r{https?://[^/\s]*@}i.freeze

    @real = {}

    class << self
      def hide
        R10K::Git::StatefulRepository.prepend(Repository)
        R10K::Git.singleton_class.prepend(Settings)
      end

      def masked(address)
        address&.sub(LOGIN, '\1***@')
      end

      def real(address)
        @real.fetch(address, address)
      end

      # In an address for SSH, what comes before the "@" is no secret.
      def masked_remote(remote)
        remote.to_s.match?(WEB_LOGIN) ? masked(remote) : remote
      end

      def stand_in_for(remote)
        stand_in = masked_remote(remote)
        return remote if stand_in == remote

        @real[stand_in] = remote
        # The first "=" ends the setting's name. The quoting is that of `configParameters` in git.ts.
        setting = "url.#{remote.gsub('=', '%3D')}.insteadOf=#{stand_in}"
        ENV['GIT_CONFIG_PARAMETERS'] += " '#{setting.gsub("'") { "'\\''" }}'"
        stand_in
      end
    end

    # For r10k's repository of a module.
    module Repository
      def initialize(remote, *rest)
        stand_in = Logins.stand_in_for(remote)
        super(stand_in, *rest)
        # r10k has one cache for an address, whatever its login, and fetches from the one that it first had.
        config = File.join(cache.git_dir, 'config')
        return unless File.file?(config) && "#{stand_in} #{File.binread(config)}".match?(WEB_LOGIN)

        cache.repo.send(:git, ['config', '--file', config, 'remote.origin.url', stand_in])
      end
    end

    # For R10K::Git, since r10k.yaml names a repository by its real address.
    module Settings
      def get_repo_settings(remote)
        super(Logins.real(remote))
      end
    end
  end
end
