module Papply
  # What r10k installed of a module, and where it would look for a newer one. See InstalledModule in store.ts.
  module Describe
    module_function

    def call(mod)
      facts = mod.respond_to?(:repo) ? from_git(mod) : from_elsewhere(mod)
      { name: mod.title, exact: false }.merge(facts)
    end

    # A Forge module's version as the Puppetfile gives it: text, :latest or nil.
    def asked_version(mod)
      args = mod.instance_variable_get(:@args)
      args.is_a?(Hash) ? args[:version] : args
    end

    def from_git(mod)
      commit = mod.repo.head
      override = mod.instance_variable_get(:@default_override_ref)
      refs = [mod.desired_ref, override, mod.default_ref].compact.map(&:to_s)
      fixed = mod.version.to_s == refs.first && !moves?(refs.first, mod.repo.cache)
      url = mod.instance_variable_get(:@remote)
      follows = { url: Logins.masked_remote(url), refs: refs, proxy: Logins.masked(own_proxy(url)) }.compact
      { version: commit, exact: refs.first.length >= 7 && commit.start_with?(refs.first), follows: fixed ? nil : follows }
    end

    # As with r10k, it is the kind of ref that counts, and not the option that names it.
    def moves?(ref, cache)
      ref == 'HEAD' || (cache.branches.include?(ref) && !cache.tags.include?(ref))
    end

    # The proxy that r10k.yaml gives a remote. papply has the environment's already.
    def own_proxy(url)
      proxy = R10K::Git.get_proxy_for_remote(url)
      proxy unless ENV.values_at('HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy').include?(proxy)
    end

    def from_elsewhere(mod)
      version, fixed =
        if mod.is_a?(R10K::Module::Forge) then [mod.expected_version, asked_version(mod) != :latest]
        elsif mod.respond_to?(:tarball) then [mod.tarball.cache_checksum, mod.tarball.checksum]
        else mod.properties.values_at(:actual, :expected)
        end
      unversioned = mod.is_a?(R10K::Module::Forge) && asked_version(mod).nil?
      { version: version.to_s, follows: fixed ? nil : 'latest', **(unversioned ? { unversioned: true } : {}) }
    end
  end
end
