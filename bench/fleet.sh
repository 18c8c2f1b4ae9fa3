#!/usr/bin/env bash
# Runs the fleet benchmark on a throwaway machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_tools
as_root env -i PATH="$PATH" ROUNDS="${ROUNDS:-}" test/support/box node bench/fleet.mjs
