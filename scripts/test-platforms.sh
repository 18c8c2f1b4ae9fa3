#!/usr/bin/env bash
# test-platforms.sh NAME...: runs the main scenarios on each of these systems, which platform.sh lists.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

# Those whose result depends on the version of Puppet, Ruby or r10k.
scenarios=(run failures launcher patches real-modules plan classifier repositories paths puppetfile controls surroundings former-agent diff asking)
scenarios+=(diff-catalogs secrets node-secrets collectors exports)
files=("${scenarios[@]/#/test/e2e/}" "${scenarios[@]/#/test/ecosystem/}")

need_packages iproute2 util-linux
need_build
need_real_site
results=() code=0
for name; do
  if as_root env PATH="$PATH" bash scripts/platform.sh "$name" \
    node_modules/.bin/vitest run --no-cache --project e2e --project ecosystem "${files[@]/%/.test.ts}"; then
    results+=("$name: passed")
  else
    results+=("$name: FAILED") code=1
  fi
done
printf '%s\n' "${results[@]}"
exit $code
