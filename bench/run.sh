#!/usr/bin/env bash
# Runs the benchmark on a throwaway machine: run.sh [real] [large] [small] [polling]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_bench_tools
need_real_site
need_downloads $(packages_for site)
if [[ ! -d .cache/modules ]]; then
  apt_ready stdlib and concat
  mkdir -p .cache/modules.new
  (cd .cache/modules.new && apt-get download -qq puppet-module-puppetlabs-{stdlib,concat} && for deb in *.deb; do dpkg-deb -x "$deb" .; done)
  mv .cache/modules.new .cache/modules
fi
sizes=("$@")
((${#sizes[@]})) || sizes=(real large small)
for size in "${sizes[@]}"; do
  as_root env -i PATH="$PATH" BOX_ROOT="${BOX_ROOT:-}" ROUNDS="${ROUNDS:-}" test/support/box node bench/run.mjs "$size"
done
