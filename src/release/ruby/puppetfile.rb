# r10k reads this in place of the repository's Puppetfile. It evaluates the real one, fills in :control_branch,
# leaves out modules that the repository already holds, and lists the rest for papply.
require 'json'
require 'pathname'

job = JSON.parse(File.read(ENV.fetch('PAPPLY_INTERNAL_JOB')))
folder = 'modules'
declared = []

# r10k purges the folders that it installs into, and a plan or a fetch must change nothing on the machine.
inside = lambda do |path|
  existing = Pathname.new(File.expand_path(path)).ascend.find(&:exist?)
  next if "#{existing.realpath}/".start_with?("#{File.realpath(job['root'])}/")

  raise ArgumentError, "#{path} is outside the repository. Give moduledir and install_path as relative paths."
end

define_singleton_method(:moduledir) do |location|
  inside.call(folder = location)
  super(location)
end

define_singleton_method(:mod) do |name, args = nil|
  options = args.is_a?(Hash) ? args : { version: args }
  dir = File.expand_path(File.join(options[:install_path] || folder, name.split(%r{[-/]}).last))
  inside.call(File.dirname(dir))
  next if options[:local] || File.exist?(dir)

  tied = options.value?(:control_branch)
  options = options.transform_values { |value| value == :control_branch ? job['branch'] : value }
  url = options[:git] || (options[:source] if options[:type].to_s == 'git')
  ref = options.values_at(:commit, :tag, :branch, :ref, :version).compact.first
  ref ||= (R10K::VERSION.to_i < 4 ? 'master' : 'HEAD') if url
  declared << { name: name, dir: dir, url: url, ref: ref&.to_s, fixed: options.key?(:commit) || options.key?(:tag),
                otherwise: options.values_at(:default_branch_override, :default_branch).compact, tied: tied }
  super(name, args.is_a?(Hash) ? options : args)
end

instance_eval(File.read(job['puppetfile'], mode: 'r:bom|utf-8'), job['puppetfile'])
inside.call(folder)
File.write(job['list'], JSON.generate(declared))
