# Writes a web server's settings into the folder that the demo_root fact names.
class profile::web (Integer $workers) {
  file { "${facts['demo_root']}/web.conf":
    content => epp('profile/web.conf.epp', { 'workers' => $workers }),
  }
}
