#!/usr/bin/env bash
# Leaves OpenTofu or Terraform at .cache/tofu, where the throwaway machine can see it, if one can be had.
# Without it, the test of examples/terraform says why it is skipped, and in CI fails.
set -euo pipefail
cd "$(dirname "$0")/.."

program=$(command -v tofu || command -v terraform || echo .cache/opentofu/bin/tofu)
if [[ ! -x $program ]] && command -v micromamba >/dev/null; then
  echo 'Installing with micromamba, into .cache/opentofu: opentofu' >&2
  micromamba create -q -y -p "$PWD/.cache/opentofu" --override-channels -c conda-forge opentofu >&2 ||
    echo 'OpenTofu could not be installed.' >&2
fi

mkdir -p .cache
if [[ ! -x $program ]]; then
  rm -f .cache/tofu
elif ! cmp -s "$program" .cache/tofu; then
  install -m 755 "$program" .cache/tofu
fi
