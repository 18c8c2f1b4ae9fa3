#!/usr/bin/env bash
# Runs the benchmark of a large store on a throwaway machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_tools
need_packages $(packages_for browser)
as_root env -i PATH="$PATH" ROUNDS="${ROUNDS:-}" MACHINES="${MACHINES:-}" RUNS="${RUNS:-}" test/support/box node bench/check-ins.mjs
