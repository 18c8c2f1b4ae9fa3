#!/usr/bin/env bash
# Runs the benchmark on a throwaway machine: run.sh [real] [large] [small] [polling]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_sites
sizes=("$@")
((${#sizes[@]})) || sizes=(real large small)
for size in "${sizes[@]}"; do
  as_root env -i PATH="$PATH" BOX_ROOT="${BOX_ROOT:-}" ROUNDS="${ROUNDS:-}" test/support/box node bench/run.mjs "$size"
done
