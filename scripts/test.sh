#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_test_tools
need_build
need_warm_cache
need_first_release
bash scripts/opentofu.sh
# The throwaway machines are made of namespaces and overlay mounts, which need root.
as_root env PATH="$PATH" CI="${CI:-}" BOX_ROOT="${BOX_ROOT:-}" FREEZE="${FREEZE:-}" \
  SOAK_ROUNDS="${SOAK_ROUNDS:-}" SOAK_PUPPET_ROUNDS="${SOAK_PUPPET_ROUNDS:-}" SOAK_SEED="${SOAK_SEED:-}" \
  node_modules/.bin/vitest run --no-cache "$@"
