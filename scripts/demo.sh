#!/usr/bin/env bash
# Applies examples/control-repo, changes it on a branch and applies again. It writes only to a temporary folder.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
need_packages git puppet-agent
need_build

checkout=$PWD
demo=$(mktemp -d)
trap 'rm -rf "$demo"' EXIT
mkdir "$demo"/{machine,home,bin,puppet}
cp -r examples/control-repo "$demo/repo"
cd "$demo"

# On a virtual machine Facter would ask the cloud's metadata address. Only a blocklist stops that, and Facter looks
# for one only in /etc, so this points it at ours.
echo 'facts : { blocklist : [ "EC2", "GCE", "az_metadata", "cloud" ] }' >facter.conf
cat >no-cloud.rb <<RUBY
require 'facter'
Facter::ConfigReader.define_singleton_method(:default_path) { '$demo/facter.conf' }
Facter::Options.init
abort 'Could not block the cloud facts of this Facter.' unless Facter::Options[:block_list].include?('EC2')
RUBY

cat >config.yaml <<YAML
repo: $demo/repo
rootless: true
vardir: $demo/puppet/var
confdir: $demo/puppet/etc
puppet-args: [--ssldir, $demo/puppet/ssl, --codedir, $demo/puppet/code]
fact: { demo_root: $demo/machine }
YAML
chmod 600 config.yaml
ln -s "$checkout/bin/run.js" bin/papply
export PATH=$demo/bin:$PATH HOME=$demo/home PAPPLY_CONFIG=$demo/config.yaml RUBYOPT=-r$demo/no-cloud.rb
export XDG_STATE_HOME=$demo/state XDG_RUNTIME_DIR=$demo/run

commit() { git -C repo add -A && git -C repo -c user.name=Demo -c user.email=demo@example.com commit -qm "$1"; }
say() { printf '\n# %s\n' "$*"; }
show() { echo "\$ $*" && "$@"; }

git init -q -b main repo
commit 'Manage the web server'
say 'Apply the default branch of a control repository.'
show papply run
show cat machine/web.conf

say 'Raise the worker limit on a branch. Preview it, then apply it.'
git -C repo checkout -qb canary
echo 'profile::web::workers: 16' >repo/data/common.yaml
commit 'Raise the worker limit'
git -C repo checkout -q main
show papply plan --branch canary
show papply run --branch canary
show cat machine/web.conf

say 'See what happened.'
show papply status
show papply history
