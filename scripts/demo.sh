#!/usr/bin/env bash
# Takes examples/control-repo through a change and a bad commit. It writes only to a temporary folder.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
need_packages git puppet-agent
need_build

checkout=$PWD
demo=$(mktemp -d)
# Only the fleet page stays.
trap 'find "$demo" -depth ! -path "$demo/fleet.html" \( ! -type d -o -empty \) -delete' EXIT
mkdir "$demo"/{machine,home,bin,puppet,check-ins,tmp}
cp -r examples/control-repo "$demo/repo"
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

cat >config.yaml <<YAML
repo: $demo/repo
rootless: true
certname: web1.example.com
vardir: $demo/puppet/var
confdir: $demo/puppet/etc
puppet-args: [--ssldir, $demo/puppet/ssl, --codedir, $demo/puppet/code]
fact: { demo_root: $demo/machine }
health-check: web-has-workers
health-wait: 1s
auto-rollback: true
check-in: $demo/check-ins
YAML
chmod 600 config.yaml
cat >bin/web-has-workers <<SH
#!/bin/sh
grep -q '^workers = [1-9]' '$demo/machine/web.conf' || { echo 'The web server has no workers.'; exit 1; }
SH
chmod 700 bin/web-has-workers
ln -s "$checkout/bin/run.js" bin/papply
export PATH=$demo/bin:$PATH HOME=$demo/home PAPPLY_CONFIG=$demo/config.yaml RUBYOPT=-r$demo/facter-setup.rb
export XDG_STATE_HOME=$demo/state XDG_RUNTIME_DIR=$demo/run TMPDIR=$demo/tmp

commit() { git -C repo add -A && git -C repo -c user.name=Demo -c user.email=demo@example.com commit -qm "$1"; }
say() { printf '\n# %s\n' "$*"; }
show() { echo "\$ $*" && "$@"; }

git init -q -b main repo
commit 'Manage the web server'
say 'Apply the default branch. Then come two health checks: the web server has workers, and git still answers.'
show papply run
show cat machine/web.conf

say 'Raise the worker limit. Before it is committed, see what that does to each node.'
git -C repo checkout -qb canary
echo 'profile::web::workers: 16' >repo/data/common.yaml
echo '$ papply facts >web1.json' && papply facts >web1.json
show papply diff main --dir repo --facts web1.json --config config.yaml

say 'Commit it on a branch. Preview it on this machine, then apply it.'
commit 'Raise the worker limit'
git -C repo checkout -q main
show papply plan --branch canary
show papply run --branch canary
show cat machine/web.conf

say 'Now a bad commit. It breaks a health check, so the machine goes back by itself.'
git -C repo checkout -q canary
echo 'profile::web::workers: 0' >repo/data/common.yaml
commit 'Save on workers'
git -C repo checkout -q main
show papply run --branch canary || (($? == 1))
show cat machine/web.conf

say 'See what happened.'
show papply status
show papply history

say 'Each run has checked in. One page shows every machine that does.'
show papply fleet status --from check-ins --html fleet.html
printf '\nOpen file://%s/fleet.html in a browser. The rest of that folder is removed.\n' "$demo"
