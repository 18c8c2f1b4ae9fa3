#!/bin/sh
# Starts papply on the Node that came with it. exec, so that signals and the pid are papply's own.
self=$(command -p readlink -f -- "$0") || exit
home=${self%/bin/*}
exec "$home/libexec/node" "$home/bin/run.js" "$@"
