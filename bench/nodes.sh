#!/usr/bin/env bash
# Runs the benchmark of the node list on a throwaway machine. ROUNDS sets the number of rounds.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_tools
as_root env -i PATH="$PATH" ROUNDS="${ROUNDS:-}" test/support/box node bench/nodes.mjs
