#!/usr/bin/env bash
# Installs what is missing, builds, and runs the long soak. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
source scripts/vitest.sh

need_packages $(packages_for host)
need_downloads $(packages_for box site)
need_build
need_warm_cache

# Of each kind of round. There are 14 kinds, and 11 of them are played again with real Puppet in place of the stand-in.
export SOAK_ROUNDS=${SOAK_ROUNDS:-70} SOAK_PUPPET_ROUNDS=${SOAK_PUPPET_ROUNDS:-10}
vitest_as_root soak --project ecosystem --maxWorkers=5 ecosystem/soak "$@"
count_tests soak
