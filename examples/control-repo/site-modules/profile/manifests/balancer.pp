# Collects the backends that the web servers export.
class profile::balancer {
  file { "${facts['demo_root']}/backends":
    ensure => directory,
  }

  if $settings::storeconfigs {
    Profile::Backend <<| |>>
  }
}
