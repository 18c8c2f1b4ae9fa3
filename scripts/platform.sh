#!/usr/bin/env bash
# platform.sh SYSTEM COMMAND...: runs COMMAND with the throwaway machines and the Node of a system in systems.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
source scripts/systems.sh

use_system "${1:?usage: platform.sh SYSTEM COMMAND...}"
exec "${@:2}"
