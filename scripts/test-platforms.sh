#!/usr/bin/env bash
# test-platforms.sh [NAME...] [--FLAG...]: runs the scenarios of these platforms, or of all. The flags go to vitest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
source scripts/systems.sh
source scripts/vitest.sh

# What papply does inside Ruby, and then the rest of what depends on the version of Puppet or r10k.
ruby=$(echo e2e/{run,launcher,patches,plan,diff,diff-catalogs,asking,secrets,node-secrets,exports,collectors})
puppet=$(echo $ruby e2e/{failures,classifier,facts,former-agent,puppetfile} ecosystem/real-modules)
rest=$(echo e2e/{repositories,paths,controls,surroundings})

# Each platform's name, its system in systems.sh or - for this one, and the scenarios that touch it. -t picks tests by their names.
platforms="\
puppet8     puppet8   $puppet
openvox9    openvox9  $puppet $rest
ruby2.7     ruby2.7   $ruby platforms/vendor
ruby3.2     ruby3.2   $ruby platforms/vendor
ruby4.0     ruby4.0   $ruby platforms/vendor
uutils      openvox9  e2e/lock e2e/clock
sudo-rs     openvox9  e2e/fleet-ssh e2e/folder
cronie      openvox9  e2e/bootstrap e2e/snippet platforms/cronie
cloud-init  openvox9  ecosystem/provisioning ecosystem/live -t cloud-init|manifest.*first.boot
dnf5        openvox9  ecosystem/dnf
packages    -         platforms/arm64 platforms/node-versions"
mapfile -t known < <(cut -d ' ' -f 1 <<<"$platforms")

test_platform() {
  local system scenarios files pattern=
  read -r _ system scenarios < <(grep "^$1 " <<<"$platforms")
  [[ $scenarios != *' -t '* ]] || pattern=${scenarios#* -t } scenarios=${scenarios% -t *}
  [[ $scenarios != *real-modules* ]] || need_real_site
  [[ ! $scenarios =~ live|cronie ]] || need_mirror $(packages_for mirror)
  if [[ $system == - ]]; then
    need_packages $(packages_for host)
    bash scripts/node-mirror.sh 22 24 26 arm64
    need_build
  else
    scenarios+=' platforms/in-use'
    use_system "$system"
    # Both caches are good only for the Node, or the Puppet and Ruby, that made them.
    need_build
    as_root env -i PATH="$PATH" BOX_ROOT="$BOX_ROOT" test/support/box test/support/warm-cache.sh >".cache/$system/warm.tar"
  fi
  # vitest would pass over one that is gone.
  files=$(ls $(printf 'test/%s.test.ts ' $scenarios))
  # With CI set, a test that lacks a tool fails, and is not skipped.
  CI=1 PLATFORM=$1 vitest_as_root "$1" --project={platforms,e2e,ecosystem} $files ${pattern:+-t "$pattern"} "${@:2}"
}

names=()
while [[ $# != 0 && $1 != -* ]]; do
  [[ " ${known[*]} " == *" $1 "* ]] || { printf 'There is no platform "%s". These are:\n%s\n' "$1" "${known[*]}" >&2; exit 64; }
  names+=("$1")
  shift
done
((${#names[@]})) || names=("${known[@]}")

need_packages iproute2 util-linux
status=0 summary=()
for name in "${names[@]}"; do
  echo "Testing on $name" >&2
  # Behind an `if` or `||`, a step that fails would not end the platform's set-up.
  set +e
  (set -e; test_platform "$name" "$@")
  code=$?
  set -e
  counts='could not be set up'
  [[ ! -e $results/$name.json ]] || counts=$(count_tests "$name") || code=1
  verdict=ok
  ((code == 0)) || verdict=FAILED status=1
  summary+=("$(printf '%-11s %-7s %s' "$name" "$verdict" "$counts")")
done
printf '%s\n' "${summary[@]}"
exit $status
