#!/usr/bin/env bash
# Runs inside the box. Sets up the kind of site that papply is made for, under /srv/site:
# gitolite behind sshd with a read-only deploy key, and the files that a provisioning server hands out.
set -euo pipefail
"${0%/*}/require-box" || exit

id gitolite3 &>/dev/null || useradd --system --create-home --home-dir /var/lib/gitolite3 --shell /bin/bash gitolite3
usermod -p '*' gitolite3
# The rest takes seconds, so scripts/needs.sh stores what it leaves.
[[ ! -e /opt/checkout/.cache/site.tar ]] || exec tar -C / -xf /opt/checkout/.cache/site.tar

site=/srv/site
mkdir -p $site/www/d-i/bin
for key in admin host_key readonly; do ssh-keygen -q -t ed25519 -N '' -f $site/$key; done
install -m 644 $site/readonly $site/www/d-i/bin/puppet_readonly_id_rsa
cat >$site/www/d-i/bin/puppet_ssh.config <<CONFIG
Host gitlab
  HostName autoserver
  User gitolite3
  IdentityFile ~/.ssh/puppet_readonly_id_rsa
CONFIG

setpriv --reuid gitolite3 --regid gitolite3 --clear-groups env -i -C / HOME=/var/lib/gitolite3 PATH=/usr/bin:/bin sh -ec "
  gitolite setup -pk $site/admin.pub
  cp $site/readonly.pub ~/.gitolite/keydir/
  printf 'repo [a-z].*\n  R = readonly\n' >>~/.gitolite/conf/gitolite.conf
  gitolite compile && gitolite trigger POST_COMPILE" >$site/gitolite.log 2>&1

# The tests write straight into gitolite's repositories, as root.
printf '[core]\n\thooksPath = /dev/null\n[safe]\n\tdirectory = *\n[user]\n\tname = Admin\n\temail = admin@example.test\n[init]\n\tdefaultBranch = master\n' >$site/gitconfig
