# Follows ../cache.rb, and loads Puppet with a few tweaks.
# They live in this process only, so the commands that Puppet runs see none of them. `papply run --stock` skips this file.

# Ruby has read the heap size that papply chose by now.
ENV.delete_if { |name, _| name.start_with?('RUBY_GC_') } if ENV.delete('PAPPLY_INTERNAL_HEAP')

libraries = ($LOAD_PATH + Gem.path).map { |dir| "#{dir}/" }
# RUBYOPT can change what Ruby makes of a file, as by freezing its strings.
compiler = "#{RUBY_DESCRIPTION} #{Zlib.crc32(RubyVM::InstructionSequence.compile_option.inspect)}"
autoloaded = {}
# With the ctime, since a new file can get the inode of one that was deleted.
identity = ->(stat) { [stat.dev, stat.ino, stat.ctime] }

# Ruby asks this for the code of each file that it loads, and compiles the file itself if it gets nil.
RubyVM::InstructionSequence.define_singleton_method(:load_iseq) do |path|
  source = File.stat(path)
  next compile('') if autoloaded[identity[source]] && caller_locations(1, 1).first.base_label.include?('require')
  next if Papply::Cache::DIR.empty? || !path.start_with?(*libraries)

  # All versions: keep the bytecode of installed libraries, never of the control repository.
  entry = [path.tr('/', '%'), "#{compiler} #{source.size} #{source.ctime.to_f}"]
  binary = Papply::Cache.read(*entry)
  binary ? load_from_binary(binary) : compile_file(path).tap { |code| Papply::Cache.write(*entry, code.to_binary) }
rescue StandardError, SyntaxError
  nil
end

require 'puppet'
require 'json'

# Tell corrective from intentional changes, which apply leaves to the agent.
Papply::Patch.speed do
  require 'puppet/transaction'
  calls Puppet::Resource::Catalog, host_config?: 0
  override Puppet::Transaction::Persistence do
    define_method(:enabled?) { |catalog| catalog.host_config? }
  end
end

# The autoloader appends each file to $LOADED_FEATURES so that `require` skips it. From 3.1 on, Ruby then indexes that
# list afresh, and before 3.3 resolves every path in it (bug 19246). Instead, load_iseq gives `require` no code.
Papply::Patch.speed do
  expect RUBY_VERSION >= '3.1'
  calls Puppet::Util::Autoload.singleton_class, loaded: 0, cleanpath: 1
  override Puppet::Util::Autoload.singleton_class do
    define_method(:mark_loaded) do |name, file|
      source = File.stat(file = File.expand_path(file))
      autoloaded[identity[source]] = true
      loaded[cleanpath(name).chomp('.rb')] = [file, source.mtime]
    end
  end
end

# The autoloader looks for each file in every installed gem, and Ruby comes with a hundred. Few have the file's top
# folder, and an installed gem does not change.
Papply::Patch.speed do
  has_folder = Hash.new { |all, name| all[name] = Hash.new { |gems, dir| gems[dir] = File.directory?(File.join(dir, name)) } }
  top = nil
  override Puppet::Util::Autoload.singleton_class do
    %i[get_file files_to_load].each do |search|
      define_method(search) do |path, env|
        top = path.to_s[%r{\A\w+/}]
        super(path, env)
      ensure
        top = nil
      end
    end

    define_method(:gem_directories) { top ? super().select(&has_folder[top]) : super() }
  end
end

# For each provider that is confined by a fact, Puppet looks in vain for a library of the fact's name,
# and Ruby before 3.2 then searches for a spelling hint. Once for each name is enough.
Papply::Patch.speed do
  require 'puppet/confine'
  expect Puppet::Confine.instance_variable_get(:@tests).is_a?(Hash)
  confines = {}
  override Puppet::Confine.singleton_class do
    define_method(:test) { |name| confines.key?(name) && !@tests.key?(name) ? nil : confines[name] = super(name) }
  end
end
