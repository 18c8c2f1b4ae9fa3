# @summary Keeps papply's package, config file, health checks and schedule.
#
# @param repo      The control repository. With `adopt`, each machine may keep its own.
# @param adopt     Builds on what `papply bootstrap` left: the machine keeps its other settings, its schedule and
#                  its papply. A machine that was never bootstrapped gets only the health checks.
# @param settings  The rest of the config file, such as `{ 'branch' => 'main', 'auto-rollback' => true }`.
# @param scheduler What starts runs. `none` removes both the timer and the cron file, and suits the daemon.
#                  The class does not install cron.
# @param minutes   The time between runs. By default it is 30, or with `adopt` the machine's own.
# @param version   The version to take from the machine's package sources.
# @param source    A .deb or .rpm to install instead, as a URL or path, with its SHA-256 sum.
class papply (
  Optional[String[1]]             $repo      = undef,
  Boolean                         $adopt     = false,
  Hash[String, Data]              $settings  = {},
  # Hiera may still have it under the name `schedule`, which Puppet keeps for a metaparameter.
  Enum['systemd', 'cron', 'none'] $scheduler = lookup('papply::schedule', {
    'default_value' => if $adopt { $facts.get('papply_setup.scheduler', 'none') } else { 'systemd' },
  }),
  Optional[Integer[2, 59]]        $minutes   = undef,
  String[1]                       $version   = 'installed',
  Optional[Struct[{ url => String[1], sha256 => Pattern[/\A\h{64}\z/] }]] $source = undef,
) {
  unless $repo or $adopt {
    fail("The class papply needs 'repo', the address of the control repository. To keep each machine's own, set 'adopt' to true.")
  }
  $every = if $minutes { $minutes } else { 30 }
  $keeps_schedule = $adopt and !$minutes and $scheduler == $facts.get('papply_setup.scheduler', 'none')
  if $scheduler == 'cron' and 60 % $every != 0 {
    fail("cron cannot run something every ${minutes} minutes. Use a number that divides 60.")
  }

  $packaged = !$adopt or $source or $version != 'installed'
  # Saved facts may be older than this module, and a diff must still show the config file.
  $setup = $facts.get('papply_setup', { 'configured' => true, 'program' => '/usr/bin/papply' })
  $program = if $packaged { '/usr/bin/papply' } else { $setup['program'] }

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
  } elsif $packaged {
    package { 'papply': ensure => $version }
  }

  file { '/etc/papply': ensure => directory, owner => 'root', group => 'root', mode => '0755' }
  # papply::health_check fills this. A check that stayed after its commit was rolled back would fail for ever.
  file { '/etc/papply/health.d':
    ensure  => directory,
    owner   => 'root',
    group   => 'root',
    recurse => true,
    purge   => true,
  }

  if $adopt and !$setup['configured'] {
    # So that trying the code on a laptop does not enrol it.
    info('This machine was never bootstrapped, so it gets no config file and no schedule.')
  } elsif !$program {
    warning('papply is not in /usr/bin or /usr/local/bin, so its config file and schedule stay as they are. Link it there.')
  } else {
    $file = '/etc/papply/config.yaml'
    $interval = if $keeps_schedule { {} } else { { 'interval' => "${every}m" } }
    $config = { 'repo' => $repo }.filter |$name, $value| { $value } + $settings + $interval
    file { $file:
      ensure       => file,
      owner        => 'root',
      group        => 'root',
      mode         => '0600',
      content      => if $adopt {
        Deferred('papply::config_text', [$file, $config])
      } else {
        inline_template("# Managed by Puppet.\n<%= require 'yaml'; @config.to_yaml %>")
      },
      show_diff    => false,
      # A config that papply refuses would cut this machine off from its own fix.
      validate_cmd => "${program} config --check %",
      # So that the new version judges a setting that only it knows.
      require      => if $packaged { Package['papply'] },
    }

    unless $keeps_schedule {
      contain papply::schedule
      File[$file] -> Class['papply::schedule']
    }
  }
}
