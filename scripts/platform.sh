#!/usr/bin/env bash
# platform.sh NAME COMMAND...: runs COMMAND with throwaway machines that are another system than this one:
#   puppet8    Debian 13, which has Puppet 8
#   openvox9   Debian unstable, which has OpenVox 9
# The first time, it builds that system in .cache/NAME. Remove that folder to get newer packages.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

name=${1:-}
case $name in
  puppet8) suite=trixie agent=puppet-agent ;;
  openvox9) suite=sid agent=openvox-agent ;;
  *) echo 'usage: platform.sh puppet8|openvox9 COMMAND...' >&2; exit 64 ;;
esac
shift
root=$PWD/.cache/$name

# In namespaces of its own, so that no mount or process outlives a build that is stopped.
isolated() { as_root unshare --mount --pid --fork --kill-child "$@"; }

if [[ ! -e $root/usr/sbin/policy-rc.d ]]; then
  need_packages debootstrap
  echo "Building Debian $suite in $root" >&2
  as_root rm -rf "$root"
  mkdir -p "$root"
  isolated debootstrap --variant=minbase "$suite" "$root" &>"$root.log" || { tail "$root.log" >&2; exit 1; }
  printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin "$root/usr/sbin/policy-rc.d"
fi

# This machine's apt downloads what the root lacks, since it knows the way to the mirror.
download() {
  local work=$root/var/tmp/download
  as_root mkdir -p "$work"/{lists/partial,debs/partial,none}
  local apt=(as_root apt-get -q -o APT::Sandbox::User=root -o Dir::Cache="$work" -o Dir::Cache::archives="$work/debs"
    -o Dir::Etc::sourcelist="$root/etc/apt/sources.list" -o Dir::Etc::sourceparts="$work/none"
    -o Dir::Etc::trustedparts="$root/usr/share/keyrings" -o Dir::State::lists="$work/lists"
    -o Dir::State::status="$root/var/lib/dpkg/status" -o Dir::State::extended_states="$work/states")
  "${apt[@]}" update && "${apt[@]}" install -y --download-only --no-install-recommends "$@"
}

install_downloads() {
  isolated --mount-proc="$root/proc" chroot "$root" env DEBIAN_FRONTEND=noninteractive bash -ec '
    shopt -s nullglob
    apt-get install -y -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io /var/tmp/download/debs/*.deb
    rm -rf /var/tmp/download /var/cache/apt/archives/*.deb'
}

read -ra packages <<<"libstdc++6 time $(packages_for site) $(packages_for host | sed "s/puppet-agent/$agent/")"
if [[ $(cat "$root/ready" 2>/dev/null) != "${packages[*]}" ]]; then
  echo "Installing in $root: ${packages[*]}" >&2
  { download "${packages[@]}" && install_downloads; } &>"$root.log" || { tail "$root.log" >&2; exit 1; }
  echo "${packages[*]}" | as_root tee "$root/ready" >/dev/null
fi
dpkg-query --admindir="$root/var/lib/dpkg" -W -f='${Package} ${Version}\n' base-files "$agent" ruby git r10k >&2
BOX_ROOT=$root exec "$@"
