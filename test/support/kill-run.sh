#!/usr/bin/env bash
# Runs inside the box: kill-run.sh SECONDS|FILE alone|tree. Starts a run, and kills it with -9 after SECONDS or once FILE exists.
# With "tree", everything that it started dies at the same moment.
descendants() {
  local child
  for child in $(pgrep -P "$1"); do
    kill -STOP "$child"
    echo "$child"
    descendants "$child"
  done
}

papply run &>/dev/null &
run=$!
if [[ $1 == /* ]]; then until [[ -e $1 ]]; do sleep 0.02; done; else sleep "$1"; fi
kill -STOP $run
if [[ $2 == tree ]]; then victims=$(descendants $run); fi
# shellcheck disable=SC2086
kill -KILL $run $victims
wait $run
