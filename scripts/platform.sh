#!/usr/bin/env bash
# platform.sh SYSTEM COMMAND...: runs COMMAND with throwaway machines that are copies of a system in systems.sh.
# They keep this machine's Node: conda-forge's takes three times as long to start as an official one, and would spoil a benchmark.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
source scripts/systems.sh

need_system "${1:?usage: platform.sh SYSTEM COMMAND...}"
BOX_ROOT=$PWD/.cache/$1/root exec "${@:2}"
