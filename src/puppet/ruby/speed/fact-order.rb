# Follows tweaks.rb. Gives the keys of facts the order that they have under plain Puppet, since a template can show it.
# Facter takes that order from Module#constants, which goes by every name that Ruby has met so far. Any code that is
# loaded before Facter changes it, and so does bytecode. So plain Puppet is asked, once for each set of libraries.
Papply::FACT_ORDER = Papply::Patch.speed do
  require 'facter'
  bytecode, script = ARGV

  ask_plain_puppet = lambda do
    # Until Puppet has ended, this must bring up no name that Ruby lacks. So the question stays a string.
    program = "$0 = ARGV.shift; at_exit { eval('#{<<~RUBY}') }; load $0"
      puts OsDetector.instance.hierarchy.flat_map { |os| Facter::ClassDiscoverer.instance.discover_classes(os) }
    RUBY
    command = [RbConfig.ruby, '-e', program, script, '--version']
    IO.popen(command, in: File::NULL, err: File::NULL, &:read).scan(/^Facts::.*\n/).join
  end

  files = [script, RbConfig.ruby, *$LOADED_FEATURES].select { |file| File.file?(file) }
  stamp = Zlib.crc32([ENV.fetch('RUBYOPT', ''), *files.map { |file| "#{file} #{File.ctime(file).to_f}" }].join("\n"))
  saved = File.join(bytecode, 'fact-order') unless bytecode.empty?
  header, _, names = (saved && File.file?(saved) ? File.binread(saved) : '').partition("\n")
  unless header == "#{stamp} #{Zlib.crc32(names)}"
    names = ask_plain_puppet.call
    expect !names.empty?
    # On a disk that takes no writes, the next run asks again.
    Papply::Patch.speed { File.binwrite(saved, "#{stamp} #{Zlib.crc32(names)}\n#{names}", perm: 0o600) if saved }
  end

  places = names.split.each_with_index.to_h
  override Facter::ClassDiscoverer do
    define_method(:discover_classes) { |os| super(os).sort_by { |fact| places.fetch(fact.name, places.size) } }
  end
end
