# @summary A check that must pass after each run. It goes when it is no longer declared, as after a rollback.
#
# @param command A shell command that exits 0 while the machine is healthy.
#
# @example
#   papply::health_check { 'shop': command => 'curl -fsS http://localhost:8080/health' }
define papply::health_check (String[1] $command) {
  # papply passes over names such as shop.old, and would never run the check.
  unless $title =~ /\A[\w-]+\z/ {
    fail("The health check '${title}' needs a name of only letters, digits, _ and -.")
  }

  file { "/etc/papply/health.d/${title}":
    ensure  => file,
    owner   => 'root',
    group   => 'root',
    mode    => '0700',
    content => "#!/bin/sh\n# Managed by Puppet.\nset -e\n${command}\n",
  }
}
