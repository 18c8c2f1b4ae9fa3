# @summary The files that `papply bootstrap` writes, so that this class takes over from it.
# @api private
class papply::schedule {
  $timer = $papply::scheduler == 'systemd'
  $cron = $papply::scheduler == 'cron'
  $units = '/etc/systemd/system'
  $runtime = '/run/systemd/system'
  $exemption = '/etc/needrestart/conf.d/papply.conf'
  $common = { owner => 'root', group => 'root', mode => '0644' }
  $shell = { provider => shell, path => ['/usr/sbin', '/usr/bin', '/sbin', '/bin'] }

  file { '/etc/cron.d/papply':
    ensure  => if $cron { file } else { absent },
    content => epp('papply/cron.epp'),
    *       => $common,
  }

  ['papply.service', 'papply.timer'].each |$unit| {
    file { "${units}/${unit}":
      ensure  => if $timer { file } else { absent },
      content => epp("papply/${unit}.epp"),
      notify  => Exec['papply timer'],
      *       => $common,
    }
  }

  file { $exemption:
    ensure  => if $timer { file } else { absent },
    content => file('papply/needrestart.conf'),
    *       => $common,
  }

  # The old schedule goes only once the new one is in place, so that a failure never leaves the machine with none.
  if $timer {
    # Not a file resource, which would clash with a module for needrestart.
    exec { 'papply: the folder of needrestart':
      command => 'mkdir -p /etc/needrestart/conf.d',
      creates => '/etc/needrestart/conf.d',
      before  => File[$exemption],
      *       => $shell,
    }
    # Not a service resource: that fails in an installer's chroot, where systemd is not running.
    exec { 'systemctl enable papply.timer':
      creates => "${units}/timers.target.wants/papply.timer",
      require => File["${units}/papply.service", "${units}/papply.timer"],
      notify  => Exec['papply timer'],
      *       => $shell,
    }
    Exec['papply timer'] -> File['/etc/cron.d/papply']
  } else {
    if $cron {
      exec { 'papply: cron is there':
        command => 'echo "cron is not installed or not running, so the schedule stays as it is. Install and start it first."; false',
        unless  => "{ command -v cron || command -v crond || false; } && { test ! -d ${runtime} || systemctl is-active cron crond; }",
        before  => File['/etc/cron.d/papply'],
        *       => $shell,
      }
    }
    # A unit that loses its file while it runs kills what Puppet started, so it keeps a copy until the next boot.
    exec { 'papply: spare this run':
      command => "cp ${units}/papply.service ${runtime}/",
      onlyif  => "test -e ${units}/papply.service && test -d ${runtime} && systemctl show -p MainPID papply.service | grep -v =0",
      require => File['/etc/cron.d/papply'],
      *       => $shell,
    }
    -> file { "${units}/timers.target.wants/papply.timer": ensure => absent }
    -> File["${units}/papply.service", "${units}/papply.timer", $exemption]
  }

  exec { 'papply timer':
    command     => if $timer {
      # A bootstrap may have put the first run off by the old interval.
      "rm -f ${runtime}/papply.timer.d/first-run.conf && systemctl daemon-reload && systemctl restart --no-block papply.timer"
    } else {
      'systemctl stop papply.timer; systemctl daemon-reload'
    },
    onlyif      => "test -d ${runtime}",
    refreshonly => true,
    *           => $shell,
  }
}
