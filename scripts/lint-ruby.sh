#!/usr/bin/env bash
# Lints every Ruby file that .rubocop.yml does not exclude. Arguments go to RuboCop, such as -a to fix what it can.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh

need_packages rubocop
git ls-files -z --cached --others --exclude-standard '*.rb' | xargs -0 rubocop --force-exclusion --cache false "$@"
