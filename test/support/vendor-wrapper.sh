#!/bin/sh
# Stands in for the wrapper that the vendors' packages put in front of each program, and has the same effects.
LD_LIBRARY_PATH=$(echo "${LD_LIBRARY_PATH:-}" | tr : '\n' | grep '^/opt/rh/' | paste -s -d :)
export LD_LIBRARY_PATH
unset LD_PRELOAD GEM_HOME GEM_PATH DLN_LIBRARY_PATH RUBYLIB RUBYLIB_PREFIX RUBYOPT RUBYPATH RUBYSHELL
case :$PATH: in *:/opt/puppetlabs/bin:*) ;; *) PATH=$PATH:/opt/puppetlabs/bin ;; esac
exec "/opt/puppetlabs/puppet/bin/${0##*/}" "$@"
