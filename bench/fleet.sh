#!/usr/bin/env bash
# Runs the fleet benchmark on a throwaway machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

read -ra tools <<<"$(packages_for host)"
need_packages time "${tools[@]}"
need_build
as_root env -i PATH="$PATH" ROUNDS="${ROUNDS:-}" test/support/box node bench/fleet.mjs
