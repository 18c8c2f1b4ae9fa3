#!/usr/bin/env bash
# Takes examples/control-repo through a change, a bad commit, a secret and an exported resource.
# It writes only to a temporary folder, in which each machine is a home folder.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
need_packages git puppet-agent
need_build

checkout=$PWD
demo=$(mktemp -d)
# Only the fleet page stays.
trap 'find "$demo" -depth ! -path "$demo/fleet.html" \( ! -type d -o -empty \) -delete' EXIT
mkdir -p "$demo"/{admin,web1,lb1}/.config/papply "$demo"/{bin,check-ins,tmp}
cp -r examples/control-repo/. "$demo/checkout"
cd "$demo"

# On a virtual machine Facter would ask the cloud's metadata address. Only a blocklist stops that, and Facter looks
# for one only in /etc, so this points it at ours.
echo 'facts : { blocklist : [ "EC2", "GCE", "az_metadata", "cloud" ] }' >facter.conf
cat >facter-setup.rb <<RUBY
require 'facter'
Facter::ConfigReader.define_singleton_method(:default_path) { '$demo/facter.conf' }
Facter::Options.init
abort 'Could not block the cloud facts of this Facter.' unless Facter::Options[:block_list].include?('EC2')
# In some containers root may not open /proc/1/environ, although its mode says so. Facter would report that in each run.
Facter::Util::FileHelper.singleton_class.prepend(Module.new do
  def safe_read(path, default = '')
    super
  rescue Errno::EACCES
    default
  end
end)
RUBY
# The vendor's wrapper would drop RUBYOPT, so this goes around it.
[[ ! -x /opt/puppetlabs/puppet/bin/puppet ]] || ln -s /opt/puppetlabs/puppet/bin/puppet bin/puppet

for machine in web1 lb1; do
  # Puppet's own notices are left out, since they are far wider than a screen.
  cat >$machine/.config/papply/config.yaml <<YAML
repo: $demo/puppet.git
nodes: papply-nodes
check-in: $demo/check-ins
rootless: true
certname: $machine
vardir: $demo/$machine/.puppet/var
confdir: $demo/$machine/.puppet/etc
puppet-args: [--ssldir, $demo/$machine/.puppet/ssl, --codedir, $demo/$machine/.puppet/code, --log_level, warning]
fact: { demo_root: $demo/$machine }
YAML
done
cat >>web1/.config/papply/config.yaml <<YAML
health-check: web-has-workers
health-wait: 1s
auto-rollback: true
YAML
echo "check-in: $demo/check-ins" >admin/.config/papply/operator.yaml
chmod -R go= admin web1 lb1
cat >bin/web-has-workers <<SH
#!/bin/sh
grep -q '^workers = [1-9]' '$demo/web1/web.conf' || { echo 'The web server has no workers.'; exit 1; }
SH
chmod 700 bin/web-has-workers
ln -s "$checkout/bin/run.js" bin/papply
# Nothing of your own set-up may lead out of the folder.
unset "${!PAPPLY_@}" "${!XDG_@}" "${!GIT_@}"
export PATH=$demo/bin:$PATH RUBYOPT=-r$demo/facter-setup.rb TMPDIR=$demo/tmp
export HOME=$demo/admin XDG_RUNTIME_DIR=$demo/admin/.run
git config --global user.name Demo
git config --global user.email demo@example.com

say() { printf '\n' && printf '# %s\n' "$@"; }
# Each shows a command line and runs it: in the admin's checkout, or on a machine.
admin() { echo "admin\$ $1" && eval "$1"; }
on() {
  echo "$1\$ $2"
  (cd "$demo/$1" && export HOME=$PWD XDG_RUNTIME_DIR=$PWD/.run PAPPLY_CONFIG=$PWD/.config/papply/config.yaml && eval "$2")
}
push() { git add -A && git commit -qm "$1" && git push -q origin main; }

git init -q --bare -b main puppet.git
cd checkout
git init -q -b main
git remote add origin "$demo/puppet.git"
push 'Manage the web server'
said=$(papply nodes init --group 'web=web*' --admin demo --yes 2>&1) || { echo "$said" && exit 1; }

say 'There are two machines, web1 and lb1, and no Puppet server.' 'Each fetches the control repository and applies it.'
on web1 'papply run'
on web1 'cat web.conf'
on lb1 'papply run'

say 'Encrypt a password for the group of web servers, and commit it.' 'Git has only the ciphertext.'
admin 'echo hunter2 | papply secret set profile::web::db_password --group web'
push 'Add the database password'
admin 'git show main:data/secrets.yaml | cut -c 1-72'

say 'web1 is in that group, but cannot read the secret until an admin accepts it.'
on web1 'papply run' || (($? == 1))
admin 'papply nodes accept web1 lb1 --yes'
on web1 'papply run'

say 'The plaintext is now in one file on web1, and nowhere else.'
admin 'grep -r hunter2 ..'

say 'web1 exports a resource and lb1 collects it, with no PuppetDB.'
admin 'papply nodes update'
on lb1 'papply run'
on lb1 'cat backends/web1'

say 'Raise the worker limit. See what that does to each node, then push it.'
echo 'profile::web::workers: 16' >data/common.yaml
admin 'papply diff main --from ../check-ins'
push 'Raise the worker limit'
on web1 'papply run'

say 'A bad commit breaks a health check, so the machine rolls back by itself.'
echo 'profile::web::workers: 0' >data/common.yaml
push 'Save on workers'
on web1 'papply run' || (($? == 1))
on web1 'cat web.conf'

say 'Each run has checked in, so one page shows the whole fleet.'
admin 'papply fleet status --html ../fleet.html'
printf '\nOpen this in a browser. The rest of its folder is removed.\n  file://%s/fleet.html\n' "$demo"
