#!/usr/bin/env bash
# Runs vitest with these arguments, but never as root.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ $(id -u) == 0 ]] || exec node_modules/.bin/vitest run "$@"
source scripts/needs.sh
source scripts/vitest.sh

need_packages iproute2
vitest_as_nobody unprivileged "$@"
count_tests unprivileged
