#!/usr/bin/env bash
# Runs the benchmark of `papply diff` on a throwaway machine: diff.sh [versus] [growth]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_tools
need_real_site
need_downloads octocatalog-diff
as_root env -i PATH="$PATH" NODES="${NODES:-}" test/support/box node bench/diff.mjs "$@"
