# Writes a web server's settings into the folder that the demo_root fact names.
class profile::web (Integer $workers, Optional[String] $db_password = undef) {
  file { "${facts['demo_root']}/web.conf":
    content => epp('profile/web.conf.epp', { 'workers' => $workers }),
  }

  if $db_password {
    file { "${facts['demo_root']}/db.conf":
      content => "password = ${db_password}\n",
      mode    => '0600',
    }
  }

  # True once there is somewhere to export to.
  if $settings::storeconfigs {
    @@profile::backend { $trusted['certname']: port => 8080 }
  }
}
