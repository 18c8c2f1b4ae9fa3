# @summary Keeps papply's package, config file, health checks and schedule.
#
# @param repo      The control repository.
# @param settings  The rest of the config file, such as `{ 'branch' => 'main', 'auto-rollback' => true }`.
# @param scheduler What starts runs. `none` removes both the timer and the cron file.
# @param minutes   The time between runs.
# @param version   The version to take from the machine's package sources.
# @param source    A .deb or .rpm to install instead, as a URL or path, with its SHA-256 sum.
class papply (
  String[1]                       $repo,
  Hash[String, Data]              $settings  = {},
  # Hiera may still have it under the name `schedule`, which Puppet keeps for a metaparameter.
  Enum['systemd', 'cron', 'none'] $scheduler = lookup('papply::schedule', { 'default_value' => 'systemd' }),
  Integer[2, 59]                  $minutes   = 30,
  String[1]                       $version   = 'installed',
  Optional[Struct[{ url => String[1], sha256 => Pattern[/\A\h{64}\z/] }]] $source = undef,
) {
  if $scheduler == 'cron' and 60 % $minutes != 0 {
    fail("cron cannot run something every ${minutes} minutes. Use a number that divides 60.")
  }

  if $source {
    $deb = $facts['os']['family'] == 'Debian'
    $download = if $deb { '/var/cache/papply.deb' } else { '/var/cache/papply.rpm' }
    file { $download:
      ensure         => file,
      source         => $source['url'],
      checksum       => 'sha256',
      checksum_value => $source['sha256'],
    }
    -> package { 'papply':
      ensure   => latest,
      source   => $download,
      provider => if $deb { 'dpkg' } else { 'rpm' },
    }
  } else {
    package { 'papply': ensure => $version }
  }

  $config = { 'repo' => $repo } + $settings + { 'interval' => "${minutes}m" }
  file { '/etc/papply': ensure => directory, owner => 'root', group => 'root', mode => '0755' }
  file { '/etc/papply/config.yaml':
    ensure       => file,
    owner        => 'root',
    group        => 'root',
    mode         => '0600',
    content      => inline_template("# Managed by Puppet.\n<%= require 'yaml'; @config.to_yaml %>"),
    show_diff    => false,
    # A config that papply refuses would cut this machine off from its own fix.
    validate_cmd => '/usr/bin/papply config --check %',
    # So that the new version judges a setting that only it knows.
    require      => Package['papply'],
  }
  # papply::health_check fills this. A check that stayed after its commit was rolled back would fail for ever.
  file { '/etc/papply/health.d':
    ensure  => directory,
    owner   => 'root',
    group   => 'root',
    recurse => true,
    purge   => true,
  }

  contain papply::schedule
  File['/etc/papply/config.yaml'] -> Class['papply::schedule']
}
