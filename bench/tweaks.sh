#!/usr/bin/env bash
# Measures each of the launcher's tweaks on a throwaway machine: tweaks.sh [real] [large]
# ONLY=PATTERN takes only those whose line in the table matches.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_sites
for site in ${*:-real large}; do
  as_root env -i PATH="$PATH" BOX_ROOT="${BOX_ROOT:-}" ROUNDS="${ROUNDS:-}" ONLY="${ONLY:-}" test/support/box node bench/tweaks.mjs "$site"
done
