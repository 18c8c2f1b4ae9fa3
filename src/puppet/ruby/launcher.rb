# Starts Puppet's own script with a few tweaks: ruby launcher.rb CACHE_DIR /usr/bin/puppet apply ...
# They live in this process only, so the commands that Puppet runs see none of them. `papply run --stock` skips this file.
require 'zlib'

cache = ARGV.shift
script = ARGV.shift

# All versions: keep the bytecode of installed libraries, never of the control repository.
# A damaged entry could crash Ruby, hence the checksum.
libraries = ($LOAD_PATH + Gem.path).map { |dir| "#{dir}/" }
RubyVM::InstructionSequence.define_singleton_method(:load_iseq) do |path|
  next if cache.empty? || !path.start_with?(*libraries)

  source = File.stat(path)
  stamp = "#{RUBY_DESCRIPTION} #{source.size} #{source.ctime.to_f}"
  entry = File.join(cache, path.tr('/', '%'))
  header, _, binary = (File.file?(entry) ? File.binread(entry) : '').partition("\n")
  next load_from_binary(binary) if header == "#{stamp} #{Zlib.crc32(binary)}"

  compile_file(path).tap do |code|
    binary = code.to_binary
    File.binwrite(entry, "#{stamp} #{Zlib.crc32(binary)}\n".b + binary, perm: 0o600)
  end
rescue StandardError, SyntaxError
  nil # Ruby then compiles the file as usual
end

require 'puppet'

if %w[7 8].include?(Puppet.version.split('.').first)
  # Puppet 7 and 8: tell corrective from intentional changes, which apply leaves to the agent.
  require 'puppet/transaction'
  Puppet::Transaction::Persistence.prepend(Module.new do
    def enabled?(catalog)
      catalog.host_config?
    end
  end)

  # Ruby 3.1 and 3.2: each time the autoloader appends to $LOADED_FEATURES, Ruby resolves every loaded path again
  # (Ruby bug 19246). `require` records the file without that, so a later `require` still does not load it twice.
  if RUBY_VERSION.start_with?('3.1.', '3.2.')
    Puppet::Util::Autoload.singleton_class.prepend(Module.new do
      def mark_loaded(name, file)
        file = File.expand_path(file)
        loaded[cleanpath(name).chomp('.rb')] = [file, File.mtime(file)]
      end
    end)
  end

  # Facter 4: where augparse is missing, the augeas fact loads every lens just to read a version number.
  require 'facter'
  Facter::Resolvers::Augeas.singleton_class.prepend(Module.new do
    def read_augeas_from_gem
      require 'augeas'
      return super if Gem.loaded_specs['augeas']

      ::Augeas.open(nil, nil, ::Augeas::NO_MODL_AUTOLOAD | ::Augeas::NO_LOAD) { |augeas| augeas.get('/augeas/version') }
    rescue LoadError
      super
    end
  end) if defined?(Facter::Resolvers::Augeas)
end

$PROGRAM_NAME = script
load script
