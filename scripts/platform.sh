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
dir=$PWD/.cache/$name
packages="libstdc++6 login tzdata time $(packages_for site host | sed "s/puppet-agent/$agent/")"

if [[ $(cat "$dir/stamp" 2>/dev/null) != "$packages" ]]; then
  need_packages iproute2 dpkg-dev mmdebstrap debian-archive-keyring
  echo "Building Debian $suite in $dir, with $packages" >&2
  # This machine's apt downloads them, since it knows the way to a mirror.
  apt_ready "Debian $suite"
  work=$(mktemp -d)
  mkdir -p "$work"/{lists/partial,none}
  mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
  : "${mirror:?this machine is not Debian, so set DEBIAN_MIRROR to the address of a Debian mirror}"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$work/sources.list"
  other=(-o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts="$work/none" -o Dir::State::lists="$work/lists" -o Dir::Cache="$work")
  as_root apt-get update -qq -o APT::Sandbox::User=root "${other[@]}"
  make_system "$name" "${other[@]}" $packages
  as_root rm -rf "$work"
  echo "$packages" >"$dir/stamp"
fi
dpkg-query --admindir="$dir/root/var/lib/dpkg" -W -f='${Package} ${Version}\n' base-files "$agent" ruby git r10k >&2
BOX_ROOT=$dir/root exec "$@"
