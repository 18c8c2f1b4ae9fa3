#!/usr/bin/env bash
# Runs inside the box: prints a tar archive of the state directory with only the cache that a first run leaves.
set -euo pipefail
"${0%/*}/require-box" || exit

install -D -m 644 <(echo "file { '/srv/motd': content => 'x' } exec { '/bin/true': } notify { 'x': }") /srv/code/manifests/site.pp
papply run --dir /srv/code --quiet >&2
find /var/lib/papply -mindepth 1 -maxdepth 1 ! -name cache -exec rm -rf {} +
tar -C /var/lib -c papply
