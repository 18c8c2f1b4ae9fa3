# Follows the tweaks, and starts Puppet's own script: ruby launcher.rb CACHE_DIR /usr/bin/puppet <<< '["apply", ...]'
script = ARGV.last

# Puppet has loaded while git fetches. No arguments come if papply has no use for this Puppet, or was killed.
arguments = $stdin.read
exit if arguments.empty?
$stdin.reopen(File::NULL)
ARGV.replace(JSON.parse(arguments))
# No speed is worth another catalog.
exec(RbConfig.ruby, script, *ARGV) unless Papply::FACT_ORDER.active?
$PROGRAM_NAME = script
Process.setproctitle("#{script} #{ARGV.first}")
load script
