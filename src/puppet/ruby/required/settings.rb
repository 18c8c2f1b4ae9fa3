# Gives the run the settings that an agent would have had from puppet.conf. The command line still has the last word.
given = Papply::Workspace.json('settings.json')

Papply::Patch.required "use the settings in puppet.conf's [agent]" do
  calls Puppet::Settings, include?: 1, set_by_cli?: 1
  calls Puppet::Settings::ValueTranslator, '[]': 1
  calls Puppet::Util::Log.singleton_class, sendlevel?: 1, newdestination: 1
end

# Since Puppet has had set_by_cli, set_by_cli? overlooks a switch that is turned off.
on_command_line = lambda do |name|
  Puppet.settings.respond_to?(:set_by_cli) ? !Puppet.settings.set_by_cli(name).nil? : Puppet.settings.set_by_cli?(name)
end

given['settings'].each do |name, value|
  name = name.to_sym
  next if !Puppet.settings.include?(name) || on_command_line.call(name)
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
