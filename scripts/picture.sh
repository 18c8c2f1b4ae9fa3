#!/usr/bin/env bash
# Takes docs/fleet-page.webp anew, on a throwaway machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_packages iproute2 $(packages_for browser)
need_build
taken=$(mktemp)
trap 'rm -f "$taken"' EXIT
as_root env -i PATH="$PATH" test/support/box node scripts/picture.mjs >"$taken"
install -m 644 "$taken" docs/fleet-page.webp
echo 'Wrote docs/fleet-page.webp.'
