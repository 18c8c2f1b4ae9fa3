#!/usr/bin/env bash
# Runs inside the box: kill-run.sh FILE SECONDS alone|tree ARGUMENTS...
# Starts papply, and kills it with -9 SECONDS after FILE exists. With "tree", everything that it started dies with it.
# It prints the command lines of what papply was running.
"${0%/*}/require-box" || exit

descendants() {
  local child
  for child in $(pgrep -P "$1"); do
    kill -STOP "$child"
    echo "$child"
    descendants "$child"
  done
}

papply "${@:4}" <&0 &>/dev/null &
run=$!
until [[ -e $1 || ! -e /proc/$run ]]; do sleep 0.01; done
sleep "$2"
kill -STOP $run
ps -o args= --ppid $run
if [[ $3 == tree ]]; then victims=$(descendants $run); fi
# shellcheck disable=SC2086
kill -KILL $run $victims
wait $run
