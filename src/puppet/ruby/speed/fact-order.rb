# Follows tweaks.rb. Gives the keys of facts the order that they have under plain Puppet, since a template can show it.
# Facter takes that order from Module#constants, which goes by every name that Ruby has met so far. Any code that is
# loaded before Facter changes it, and so does bytecode. So plain Puppet is asked, once for each set of libraries.
Papply::FACT_ORDER = Papply::Patch.speed do
  require 'facter'
  script = ARGV.last

  ask_plain_puppet = lambda do
    # Until Puppet has ended, this must bring up no name that Ruby lacks. So the question stays a string.
    program = "$0 = ARGV.shift; at_exit { eval('#{<<~RUBY}') }; load $0"
      puts OsDetector.instance.hierarchy.flat_map { |os| Facter::ClassDiscoverer.instance.discover_classes(os) }
    RUBY
    command = [RbConfig.ruby, '-e', program, script, '--version']
    IO.popen(command, in: File::NULL, err: File::NULL, &:read).scan(/^Facts::.*\n/).join
  end

  entry = ['fact-order', Papply::Cache.libraries]
  names = Papply::Cache.read(*entry)
  unless names
    names = ask_plain_puppet.call
    expect !names.empty?
    Papply::Cache.write(*entry, names)
  end

  places = names.split.each_with_index.to_h
  override Facter::ClassDiscoverer do
    define_method(:discover_classes) { |os| super(os).sort_by { |fact| places.fetch(fact.name, places.size) } }
  end
end
