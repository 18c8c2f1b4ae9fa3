#!/usr/bin/env bash
# real-site.sh DIR: writes a web server's control repository into DIR, with real modules from Debian's packages.
# It only downloads and unpacks. The result manages /etc, so apply it only on a throwaway machine.
set -euo pipefail
dir=${1:?usage: real-site.sh DIR} debs=$(realpath -m "$(dirname "$0")/../.cache/real-debs")
modules=(puppetlabs-{stdlib,concat,apt,ntp,apache,inifile,translate,cron-core,host-core,sshkeys-core} saz-{ssh,rsyslog} rodjek-logrotate camptocamp-systemd)
mkdir -p "$debs" "$dir"/{manifests,data/{os,nodes},modules,site/role/manifests,site/profile/{manifests,templates,files}}
unpacked=$(mktemp -d); trap 'rm -rf "$unpacked"' EXIT
for module in "${modules[@]}"; do
  compgen -G "$debs/puppet-module-${module}_*.deb" >/dev/null || (cd "$debs" && apt-get download -qq "puppet-module-$module")
  dpkg -x "$debs/puppet-module-${module}"_*.deb "$unpacked"
  name=${module#*-}; rm -rf "$dir/modules/${name//-/_}"
  cp -rL "$unpacked/usr/share/puppet/modules.available/$module" "$dir/modules/${name//-/_}"
done
cd "$dir"
sed -i "s/@modules.each/scope.lookupvar('rsyslog::modules').each/" modules/rsyslog/templates/rsyslog.conf.erb # written for Puppet 2
mkdir -p modules/rsyslog/files; echo 'RSYSLOGD_OPTIONS=' >modules/rsyslog/files/rsyslog_default # Debian leaves it out
echo 'modulepath = site:modules' >environment.conf
cat >hiera.yaml <<'YAML'
version: 5
defaults: { datadir: data, data_hash: yaml_data }
hierarchy:
  - { name: Node, path: "nodes/%{trusted.certname}.yaml" }
  - { name: OS family, path: "os/%{facts.os.family}.yaml" }
  - { name: Common, path: common.yaml }
YAML
cat >manifests/site.pp <<'PP'
Exec { path => ['/usr/sbin', '/usr/bin', '/sbin', '/bin'] }
# No init runs on the throwaway machine, so each service's status is a command that succeeds.
Service <| |> { enable => undef, provider => 'base', start => '/bin/true', restart => '/bin/true', hasstatus => false, status => '/bin/true' }
node default { include role::web }
PP
echo 'class role::web { include profile::base, profile::users, profile::logging, profile::web, profile::apps }' >site/role/manifests/web.pp
{
  echo 'profile::base::packages:'
  printf '  - %s\n' bash coreutils dash debconf debianutils diffutils dpkg findutils grep gzip hostname login mawk mount ncurses-base \
    ncurses-bin passwd perl perl-base sed tar tzdata util-linux git iproute2 procps openssl ca-certificates sudo cron systemd \
    ruby facter base-files base-passwd libc-bin libc6 zlib1g init-system-helpers sysvinit-utils
} >data/os/Debian.yaml
{
  cat <<'YAML'
lookup_options:
  profile::users::users: { merge: deep }
ntp::package_manage: false
ntp::service_manage: false
ntp::servers: [0.ntp.example.test, 1.ntp.example.test]
ssh::storeconfigs_enabled: false
ssh::server_options: { PermitRootLogin: 'no', X11Forwarding: 'no' }
rsyslog::relp_package_name: false
rsyslog::gnutls_package_name: false
apache::default_vhost: false
apache::mod::mime::mime_support_package: media-types
apache::mpm_module: event
profile::users::users:
YAML
  for i in $(seq 15); do echo "  staff$i: { uid: $((3000 + i)), comment: 'Staff $i', admin: $( ((i % 3)) && echo false || echo true) }"; done
  echo 'profile::apps::apps:'
  for i in $(seq 12); do echo "  app$i: { port: $((8000 + i)), workers: $((i % 4 + 1)) }"; done
} >data/common.yaml
echo 'profile::users::users: { staff1: { comment: On call } }' >data/nodes/node1.example.test.yaml
cd site/profile
cat >manifests/base.pp <<'PP'
class profile::base (Array[String] $packages) {
  include apt, ntp, ssh, systemd
  ensure_packages($packages)
  Exec <| title == 'apt_update' |> { command => '/bin/true' }
  ['main', 'tools', 'monitoring'].each |$repo| {
    apt::source { $repo: location => "http://apt.example.test/${repo}", release => 'stable', repos => 'main' }
    apt::pin { $repo: priority => 400, origin => "${repo}.example.test" }
  }
  apt::conf { 'norecommends': content => 'APT::Install-Recommends "0";' }
  file { '/etc/motd': content => template('profile/motd.erb') }
  range(1, 8).each |$i| {
    host { "db${i}.example.test": ip => "192.0.2.${100 + $i}", host_aliases => ["db${i}"], target => '/etc/hosts.site' }
    file_line { "limit ${i}": path => '/etc/security/limits.conf', line => "staff${i} soft nofile 4096", match => "^staff${i} soft nofile" }
  }
  file { '/opt/tools': ensure => directory, recurse => true, purge => true, source => 'puppet:///modules/profile/tools', owner => root, group => root }
}
PP
cat >manifests/users.pp <<'PP'
class profile::users (Hash[String, Hash] $users) {
  $users.each |$login, $user| {
    group { $login: gid => $user['uid'] }
    user { $login: ensure => present, uid => $user['uid'], gid => $login, comment => $user['comment'], shell => '/bin/bash', home => "/home/${login}", groups => ['users'], password => '*' }
    file { ["/home/${login}", "/home/${login}/.ssh"]: ensure => directory, owner => $login, group => $login, mode => '0700' }
    file { "/home/${login}/.profile": source => 'puppet:///modules/profile/profile', owner => $login, group => $login, mode => '0644' }
    ssh_authorized_key { "${login}@example.test": user => $login, type => 'ssh-ed25519', key => "AAAAC3NzaC1lZDI1NTE5AAAAI${sha1($login)}xyz" }
    if $user['admin'] {
      file { "/etc/sudoers.d/${login}": content => "${login} ALL=(ALL) ALL\n", mode => '0440', validate_cmd => '/usr/sbin/visudo -cf %' }
    }
  }
}
PP
echo 'class profile::logging { include rsyslog, logrotate::base }' >manifests/logging.pp
echo 'class profile::web { include apache, apache::mod::headers, apache::mod::rewrite, apache::mod::status }' >manifests/web.pp
cat >manifests/apps.pp <<'PP'
class profile::apps (Hash[String, Hash] $apps) {
  file { ['/srv/apps', '/etc/apps']: ensure => directory }
  $apps.each |$app, $settings| { profile::app { $app: * => $settings } }
}
PP
cat >manifests/app.pp <<'PP'
define profile::app (Stdlib::Port $port, Integer[1] $workers, Stdlib::Absolutepath $root = "/srv/apps/${title}") {
  file { [$root, "${root}/log"]: ensure => directory, owner => 'www-data', group => 'www-data', mode => '0755' }
  file { "/etc/apps/${title}.env": content => epp('profile/app.env.epp', { name => $title, port => $port }), mode => '0640' }
  $ini = { port => $port, workers => $workers, root => $root, timeout => 30, log => "${root}/log" }
  $ini.each |$key, $value| {
    ini_setting { "${title} ${key}": path => "/etc/apps/${title}.ini", section => 'main', setting => $key, value => $value, require => File['/etc/apps'] }
  }
  exec { "initialise ${title}": command => "touch ${root}/ready", unless => "test -e ${root}/ready", require => File[$root] }
  exec { "reload ${title}": command => 'true', refreshonly => true, subscribe => File["/etc/apps/${title}.env"] }
  cron { "clean ${title}": command => "find ${root}/log -mtime +7 -delete", hour => 3, minute => fqdn_rand(60, $title) }
  logrotate::rule { $title: path => "${root}/log/*.log", rotate => '7', rotate_every => 'day', compress => true }
  rsyslog::snippet { $title: content => "if \$programname == '${title}' then ${root}/log/syslog.log" }
  systemd::unit_file { "${title}.service": content => template('profile/app.service.erb') }
  Exec <| title == 'systemctl-daemon-reload' |> { command => '/bin/true' }
  if $port <= 8008 {
    apache::vhost { "${title}.example.test": port => 80, docroot => "${root}/public", proxy_pass => [{ path => '/api', url => "http://127.0.0.1:${port}/" }], headers => ['set X-Frame-Options DENY'] }
  }
}
PP
echo '<%= @facts["networking"]["fqdn"] %>: <%= @facts["os"]["name"] %>, managed by Puppet' >templates/motd.erb
printf '%s\n' '<%- | String $name, Integer $port | -%>' 'NAME=<%= $name %>' 'PORT=<%= $port %>' 'CPUS=<%= $facts["processors"]["count"] %>' >templates/app.env.epp
printf '%s\n' '[Service]' 'EnvironmentFile=/etc/apps/<%= @title %>.env' 'ExecStart=<%= @root %>/run --workers <%= @workers %>' '[Install]' 'WantedBy=multi-user.target' >templates/app.service.erb
echo 'umask 027' >files/profile
for d in $(seq 6); do mkdir -p files/tools/set$d; for f in $(seq 15); do seq $((d * f * 40)) >files/tools/set$d/tool$f; done; done
