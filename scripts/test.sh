#!/usr/bin/env bash
# Installs what is missing, builds, and runs the unit tests, the quick tests and the scenarios. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
source scripts/vitest.sh

need_packages $(packages_for host browser)
need_downloads $(packages_for box site)
need_real_site
need_build
need_warm_cache

status=0
vitest_as_nobody quick --project unit --project quick "$@" || status=$?
vitest_as_root e2e --project e2e "$@" || status=$?
count_tests quick e2e
exit $status
