module Papply
  # What a later release needs to copy these modules in place of installing them. See ModuleCopy in store.ts.
  module Copies
    module_function

    # Nil if a copy could differ from another install.
    def call(modules, descriptions, root)
      copies = modules.zip(descriptions).map { |mod, described| describe(mod, described, root) }
      copies if copies.all? && apart?(copies.map { |copy| "#{copy[:folder]}/" }) && !tag_beside_branch?(copies, descriptions)
    end

    def describe(mod, described, root)
      folder = mod.path.relative_path_from(Pathname.new(root)).to_s
      return if folder.start_with?('..')
      return { folder: folder } if mod.is_a?(R10K::Module::Forge)
      return unless mod.is_a?(R10K::Module::Git)

      commit = described[:version]
      ref = described[:follows] ? commit : mod.desired_ref.to_s
      ref = "refs/tags/#{ref}" unless described[:follows] || described[:exact]
      { folder: folder, git: { cache: File.basename(mod.repo.cache.git_dir), ref: ref, commit: commit } }
    end

    def apart?(folders)
      folders.sort.each_cons(2).none? { |outer, inner| inner.start_with?(outer) }
    end

    # To follow a branch, r10k fetches all of its repository, which may move a tag that another module is at.
    def tag_beside_branch?(copies, descriptions)
      fetched = copies.zip(descriptions).map { |copy, described| copy.dig(:git, :cache) if described[:follows] }
      copies.any? { |copy| copy.dig(:git, :ref)&.start_with?('refs/tags/') && fetched.include?(copy[:git][:cache]) }
    end
  end
end
