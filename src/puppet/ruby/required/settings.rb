# Gives the run the settings that an agent would have had from puppet.conf. The command line still has the last word.
require 'json'

given = JSON.parse(File.read(File.expand_path('../../settings.json', __dir__), encoding: 'UTF-8'))

given['settings'].each do |name, value|
  name = name.to_sym
  next if !Puppet.settings.include?(name) || !Puppet.settings.set_by_cli(name).nil?
  # --verbose and --debug have set the level already.
  next if name == :log_level && Puppet::Util::Log.sendlevel?(:info)

  Puppet[name] = Puppet::Settings::ValueTranslator.new[value]
end

# papply reads the console, so the site's destinations come beside it, not in its place.
if given['logdest']
  Puppet[:logdest] = given['logdest']
  Puppet[:logdest].split(',').each do |destination|
    Puppet::Util::Log.newdestination(destination.strip)
  rescue StandardError => e
    Puppet.warning("Cannot log to #{destination.strip}, which logdest in puppet.conf names: #{e.message}")
  end
end
