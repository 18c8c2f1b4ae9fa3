#!/usr/bin/env bash
# puppet8.sh COMMAND...: runs COMMAND with throwaway machines that are Debian 13, which has Puppet 8.
# The first time, it builds that system in .cache/puppet8.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

root=$PWD/.cache/puppet8
if [[ ! -e $root/ready ]]; then
  need_packages debootstrap
  echo "Building Debian 13 in $root" >&2
  as_root rm -rf "$root"
  mkdir -p "$root"
  as_root debootstrap --variant=minbase trixie "$root" >/dev/null
  printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin "$root/usr/sbin/policy-rc.d"
  read -ra packages <<<"$(packages_for host)"
  as_root chroot "$root" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o Dpkg::Options::=--force-unsafe-io libstdc++6 time "${packages[@]}" &>.cache/puppet8.log || { tail .cache/puppet8.log >&2; exit 1; }
  as_root touch "$root/ready"
fi
BOX_ROOT=$root exec "$@"
