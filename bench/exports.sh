#!/usr/bin/env bash
# Runs the benchmark of exported resources on a throwaway machine. ROUNDS and MACHINES set the sizes.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_tools
as_root env -i PATH="$PATH" ROUNDS="${ROUNDS:-}" MACHINES="${MACHINES:-}" test/support/box node bench/exports.mjs
