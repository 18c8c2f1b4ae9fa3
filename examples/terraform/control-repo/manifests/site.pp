# The classifier's parameters are variables here.
case $role {
  'base':      { $motd = 'This machine has no role yet.' }
  'web', 'db': { $motd = "This is a ${role} server. ${getvar('notice')}" }
  default:     { fail("There is no role '${role}'.") }
}

file { '/etc/motd': content => "${motd}\n" }
