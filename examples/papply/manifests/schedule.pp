# @summary The files that `papply bootstrap` writes, so that this class takes over from it.
# @api private
class papply::schedule {
  $timer = $papply::schedule == 'systemd'
  $units = '/etc/systemd/system'
  $common = { owner => 'root', group => 'root', mode => '0644' }

  file { '/etc/cron.d/papply':
    ensure  => if $papply::schedule == 'cron' { file } else { absent },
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

  # Not a service resource: that fails in an installer's chroot, where systemd is not running.
  if $timer {
    exec { 'systemctl enable papply.timer':
      path    => ['/usr/bin', '/bin'],
      creates => "${units}/timers.target.wants/papply.timer",
      require => File["${units}/papply.service", "${units}/papply.timer"],
      notify  => Exec['papply timer'],
    }
  } else {
    file { "${units}/timers.target.wants/papply.timer": ensure => absent }
  }

  exec { 'papply timer':
    command     => if $timer {
      'systemctl daemon-reload && systemctl restart --no-block papply.timer'
    } else {
      'systemctl stop papply.timer; systemctl daemon-reload'
    },
    provider    => shell,
    path        => ['/usr/bin', '/bin'],
    onlyif      => 'test -d /run/systemd/system',
    refreshonly => true,
  }
}
