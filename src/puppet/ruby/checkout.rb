# The release that is being applied, as papply described it, and how a path on this machine stands to it.
require 'pathname'

module Papply::Checkout
  INFO = Papply::Workspace.json('checkout.json', symbolize_names: true)
  TOP = File.realpath(INFO[:top])
  ENVIRONMENT = INFO[:environmentDir]
  PATH_HINT = 'In environment.conf, give the path relative to the environment.'.freeze

  module_function

  def manifests(environment)
    path = environment.manifest.to_s
    return [path].select { |file| File.exist?(file) } unless File.directory?(path)

    Dir.glob('**/*.pp', base: path).map { |name| File.join(path, name) }
  end

  def within?(dir, path)
    "#{path}/".start_with?("#{dir}/")
  end

  # A path without its symlinks, as far as it exists. A symlink that leads nowhere gives its target.
  def real(path)
    known = Pathname.new(File.expand_path(path)).ascend.find { |each| each.exist? || each.symlink? }
    base = known.exist? ? known.realpath : known.parent.realpath + known.readlink
    File.expand_path(File.expand_path(path).delete_prefix(known.to_s).delete_prefix('/'), base)
  end

  def holds?(path)
    within?(TOP, real(path))
  end

  # Whether a path is the commit's by its name, wherever a symlink then leads.
  def named_inside?(path)
    Pathname.new(File.expand_path(path)).ascend.any? { |each| each.exist? && holds?(each.to_s) }
  end

  # The same path from the release's own folder, if it goes through the link to a subdir.
  def past_link(path)
    return path if ENVIRONMENT == INFO[:top] || !within?(INFO[:link], path)

    ENVIRONMENT + path.delete_prefix(INFO[:link])
  end

  # A relative path from the top of the repository, or else from the subdir, if it is there.
  def anchor(path)
    return path if path.start_with?('/', '%', '~')

    fixed_part = path.sub(%r{[^/]*%\{.*}, '')
    base = [INFO[:top], ENVIRONMENT].find { |dir| File.exist?(File.expand_path(fixed_part, dir)) }
    base ? File.join(base, path) : path
  end

  # What the commit has under the same last names as a path outside it.
  def same_path_inside(path)
    names = path.split('/') - ['', '.', '..']
    tails = names.each_index.map { |start| File.join(names.drop(start)) }
    tails.product([ENVIRONMENT, TOP]).map { |tail, dir| File.join(dir, tail) }.find { |copy| File.exist?(copy) }
  end

  # Whether a path is where plain Puppet keeps environments, or in another clone. etckeeper's is no control repository.
  def in_other_checkout?(path)
    return true if INFO[:formerEnvironments].any? { |dir| within?(real(dir), real(path)) }

    folders = Pathname.new(real(path)).ascend.reject { |dir| dir.root? || dir.to_s == '/etc' }
    folders.any? { |dir| (dir + '.git').exist? || (dir + '.r10k-deploy.json').exist? }
  end

  # A path of the commit as its author knows it.
  def in_repository(path)
    Pathname.new(real(path)).relative_path_from(Pathname.new(TOP)).to_s
  end
end
