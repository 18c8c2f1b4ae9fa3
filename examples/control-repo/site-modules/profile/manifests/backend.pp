# One web server, as the load balancer lists it.
define profile::backend (Integer $port) {
  file { "${facts['demo_root']}/backends/${title}":
    content => "server ${title}:${port}\n",
  }
}
