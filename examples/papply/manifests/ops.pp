# @summary Makes this machine the ops host: the check-in store, the fleet page, and the jobs that work on the store.
#
# A job's unit fails only if the job could not be done, as when the git server is down. A blocked promotion or a failing
# machine is on the page instead.
#
# @param server_name   The name in the certificate.
# @param certificate   The path of the certificate. The next run after a renewal reloads nginx.
# @param private_key   The path of its key.
# @param repo          The control repository. By default it is `papply::repo` in Hiera.
# @param ssh_key       The path of a key that may push to the later branches and the node list.
# @param known_hosts   The path of the git server's host keys. Without it, the first key that the server sends is kept.
# @param token_file    For an HTTPS repository, in place of `ssh_key`: the path of a file with TOKEN or USER:TOKEN.
# @param webhook       The URL that alerts are posted to. Set it with `papply secret set`.
# @param readers       The people who get a login to read the store and the page.
# @param branches      The branches to promote along. With fewer than two, nothing is promoted.
# @param soak          How long a commit must stay good on each branch.
# @param minutes       The pause between two runs of a job.
# @param port          The port that nginx serves HTTPS on.
# @param nodes         The node list's branch.
# @param promote_flags More words for `papply promote`, such as `['--tolerate', '1']`.
# @param update_flags  More words for `papply nodes update`, such as `['--subdir', 'puppet']`.
# @param variables     Environment variables for the jobs, such as `https_proxy` or `PAPPLY_CA_FILE`.
# @param manage_nginx  Set it to false if your own code installs and starts nginx, with its dav-ext module.
class papply::ops (
  Pattern[/\A[a-z0-9][a-z0-9.-]*\z/]          $server_name,
  Papply::Path                                $certificate,
  Papply::Path                                $private_key,
  Optional[String[1]]                         $repo          = lookup('papply::repo', { 'default_value' => undef }),
  Optional[Papply::Path]                      $ssh_key       = undef,
  Optional[Papply::Path]                      $known_hosts   = undef,
  Optional[Papply::Path]                      $token_file    = undef,
  Optional[Variant[String, Sensitive]]        $webhook       = undef,
  Array[Pattern[/\A\w[\w.@-]*\z/]]            $readers       = ['admin'],
  Array[String[1]]                            $branches      = ['canary', 'production'],
  Variant[Integer[0], String[1]]              $soak          = '1h',
  Integer[1, 15]                              $minutes       = 5,
  Integer[1, 65535]                           $port          = 443,
  String[1]                                   $nodes         = 'papply-nodes',
  Array[String[1]]                            $promote_flags = [],
  Array[String[1]]                            $update_flags  = [],
  Hash[Pattern[/\A[A-Za-z_]\w*\z/], String]   $variables     = {},
  Boolean                                     $manage_nginx  = true,
) {
  unless $facts['os']['family'] == 'Debian' {
    fail("papply::ops knows only Debian's and Ubuntu's nginx. Set this machine up by hand, with 'papply snippet nginx'.")
  }
  unless $repo {
    fail('papply::ops needs the address of the control repository. Set papply::repo in Hiera.')
  }
  if $repo =~ /(?i:\Ahttps?:\/\/[^\/]*@)/ {
    fail('papply::ops would show the login in the address of the repository to every user. Put it in a file, and give token_file.')
  }
  unless $ssh_key or $token_file or $repo =~ /\A(\/|file:|git:)/ {
    fail('papply::ops needs the right to push to the repository. Give ssh_key, or token_file for an HTTPS address.')
  }

  $program = $facts.get('papply_setup.program', '/usr/bin/papply')
  $user = 'papply-ops'
  $etc = '/etc/papply-ops'
  $home = '/var/lib/papply-ops'
  # `papply snippet nginx` decides this one.
  $store = '/srv/papply/check-ins'
  $page = '/srv/papply/page'
  $shell = { provider => shell, path => ['/usr/sbin', '/usr/bin', '/sbin', '/bin'] }

  group { $user: ensure => present, system => true }
  user { $user: ensure => present, system => true, gid => $user, home => $home, shell => '/usr/sbin/nologin' }

  file {
    default:       ensure => directory, mode => '0750';
    $etc:          owner => 'root', group => $user;
    '/srv/papply': owner => 'root', group => 'root', mode => '0755';
    # Facts can hold secrets, so the machine's other users stay out.
    $store:        owner => 'www-data', group => $user;
    $page:         owner => $user, group => 'www-data';
  }

  contain papply::ops::nginx, papply::ops::logins, papply::ops::jobs
}
