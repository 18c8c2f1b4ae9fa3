# Sourced: the caps on a throwaway machine's memory and processes.

max_memory=$((${BOX_MEMORY_GIB:-4} << 30))
max_processes=4096
cgroups=()

# own_cgroup [CONTROLLER]: the folder of this process's cgroup in that v1 hierarchy, or with no controller in v2.
own_cgroup() {
  local mount root path kind=(--types cgroup2)
  [[ -z ${1:-} ]] || kind=(--types cgroup --options "$1")
  read -r mount root < <(findmnt --noheadings --first-only --output TARGET,FSROOT "${kind[@]}") || return 1
  path=$(sed -n "s/^[0-9]*:${1:-}://p" /proc/self/cgroup)
  echo "$mount${path#"${root%/}"}"
}

# The caps go on the new cgroup and the processes below it, where they cannot see the caps to raise them.
add_cgroup() {
  local old
  # What a machine that was killed with -9 has left.
  for old in "$1"/papply-box-*; do [[ -e /proc/${old##*-} ]] || remove_cgroup "$old" || true; done
  cgroup=${1%/}/papply-box-$$
  mkdir "$cgroup" "$cgroup"/{machine,commands}
  cgroups+=("$cgroup")
}

remove_cgroup() { find "$1" -depth -type d -delete 2>/dev/null; }

cap_v1() {
  add_cgroup "$(own_cgroup memory)"
  echo $max_memory >"$cgroup/memory.limit_in_bytes"
  [[ ! -e $cgroup/memory.memsw.limit_in_bytes ]] || echo $max_memory >"$cgroup/memory.memsw.limit_in_bytes"
  add_cgroup "$(own_cgroup pids)"
  echo $max_processes >"$cgroup/pids.max"
  # A live systemd keeps track of its units there.
  if own_cgroup >/dev/null; then add_cgroup "$(own_cgroup)"; fi
}

# lower_of NUMBER FILE
lower_of() { { echo "$1"; grep -sx '[0-9]*' "$2" || true; } | sort -n | sed -n 1p; }

# In v2 a cgroup with processes cannot cap its children. So this goes up to the nearest that can, with the limits it passes.
cap_v2() {
  local parent
  parent=$(own_cgroup)
  until grep -qs 'memory.*pids' "$parent/cgroup.subtree_control"; do
    [[ -e $parent/cgroup.procs ]] || { echo 'No cgroup here can cap the memory and processes of a throwaway machine.' >&2; exit 1; }
    max_memory=$(lower_of $max_memory "$parent/memory.max")
    max_processes=$(lower_of $max_processes "$parent/pids.max")
    parent=${parent%/*}
  done
  add_cgroup "$parent"
  echo "$max_memory" >"$cgroup/memory.max"
  [[ ! -e $cgroup/memory.swap.max ]] || echo 0 >"$cgroup/memory.swap.max"
  echo "$max_processes" >"$cgroup/pids.max"
}

switch_off() {
  local cgroup
  trap '' INT TERM HUP
  { kill -KILL $(jobs -p) && wait; } 2>/dev/null || true
  for cgroup in "${cgroups[@]}"; do
    for _ in {1..200}; do remove_cgroup "$cgroup" && continue 2; sleep 0.05; done
    echo "Could not remove $cgroup." >&2
  done
}

# start_capped COMMAND...: starts COMMAND as a job under the caps, in a mount and a network namespace of its own.
# It ends with this script, and the cgroups are removed then.
start_capped() {
  trap switch_off EXIT
  if own_cgroup memory >/dev/null; then cap_v1; else cap_v2; fi
  (
    for cgroup in "${cgroups[@]}"; do echo 0 >"$cgroup/machine/cgroup.procs"; done
    exec env --default-signal BOX_CGROUPS="${cgroups[*]}" setpriv --pdeathsig KILL unshare --mount --net --cgroup "$@"
  ) <&0 &
}
