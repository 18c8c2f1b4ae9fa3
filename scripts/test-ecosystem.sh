#!/usr/bin/env bash
# Installs what is missing, builds, and runs the slow scenarios. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
source scripts/vitest.sh

need_packages $(packages_for host browser builder)
need_downloads $(packages_for box site peer)
need_mirror $(packages_for mirror)
need_live_root $(packages_for live)
need_real_site
need_build
need_warm_cache
need_release 1.0.0 5b71f38f86cb25953eb8b391a7de15570b09883c
need_release 1.1.0 2508cffbccacada941e7bf615224975908f07fcd
need_offline_npm
bash scripts/conda-tool.sh opentofu tofu terraform
bash scripts/conda-tool.sh actionlint actionlint
bash scripts/conda-tool.sh shellcheck shellcheck
bash scripts/node-mirror.sh 24

status=0
vitest_as_nobody slow --project slow "$@" || status=$?
vitest_as_root ecosystem --project ecosystem "$@" || status=$?
count_tests slow ecosystem
exit $status
