#!/usr/bin/env bash
# build-system.sh REPOSITORY: runs inside the box, since the packages' scripts run as root.
# Prints a tar archive of a new system that has every package of that apt repository.
set -euo pipefail
"${0%/*}/require-box" || exit

repository=$(realpath "$1")
# Only a pid namespace that was made in the box can mount the /proc that it wants.
unshare --pid --fork mmdebstrap --quiet --mode=root --variant=apt --dpkgopt=force-unsafe-io \
  --include="$(sed -n 's/^Package: //p' "$repository/Packages" | xargs)" '' /tmp/system "deb [trusted=yes] copy://$repository ./" >&2
tar -C /tmp/system --numeric-owner --exclude='./dev/*' -c .
