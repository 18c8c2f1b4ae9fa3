# Sourced: what the first process of a throwaway machine does, to leave the real machine behind.

make_dev() {
  mount -t tmpfs -o mode=755,size=1m tmpfs dev
  cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev
  mkdir dev/{pts,shm}
  ln -s pts/ptmx dev/ptmx
  mount -t devpts -o newinstance,gid=5,mode=620,ptmxmode=666 devpts dev/pts
  mount -t tmpfs -o mode=1777,size=256m tmpfs dev/shm
}

make_proc_and_sys() {
  mount -t proc proc proc
  find "$PWD/proc" -mindepth 1 -maxdepth 1 ! -name '[0-9]*' ! -type l -printf '%p %p none bind,ro\n' >.box/fstab
  mount --all --fstab .box/fstab
  # The kernel lets a user namespace mount another /proc or /sys only as it already has one whole: here, read-only.
  mkdir -p .box/proc
  mount -t proc -o ro proc .box/proc
  mount -t sysfs -o ro sysfs sys
}

# Opens a new user namespace as $users. Its users have their usual ids, and its root has no power over the kernel.
make_users() {
  coproc HOLDER { exec unshare --user sh -c 'echo; read -r _'; }
  local holder=$HOLDER_PID
  read -r <&"${HOLDER[0]}"
  echo 0 0 65536 >"/proc/$holder/uid_map"
  echo 0 0 65536 >"/proc/$holder/gid_map"
  exec {users}<"/proc/$holder/ns/user"
  echo >&"${HOLDER[1]}"
  wait "$holder"
}

plug_in() {
  hostname node1.example.test
  ip link set lo up
  ip link add eth0 type veth peer name unplugged
  ip address add 192.0.2.10/24 dev eth0
  ip link set eth0 up
  # This one lists the machine's own network.
  mount -t sysfs -o ro sysfs /sys
}

# An open descriptor of the caller's could lead to a real file.
close_inherited() {
  local fd
  for fd in /proc/self/fd/*; do
    fd=${fd##*/}
    ((fd < 3)) || exec {fd}>&-
  done
}

# boot SCRIPT ARGUMENTS...: makes $disk the root, and becomes a bash that runs SCRIPT there, confined.
# It must be process 1 of a new pid and mount namespace. With BOX_REPORT, it writes its real pid and its cgroups to that descriptor.
boot() {
  local pid users
  ((BASHPID == 1)) || { echo 'Only the first process of a new machine can boot it.' >&2; exit 1; }
  read -r pid _ </proc/self/stat
  cd $disk
  make_dev
  make_proc_and_sys
  mount -t tmpfs -o mode=755,size=$((max_memory / 4)) tmpfs run
  pivot_root . mnt
  hash -r
  umount --lazy /mnt
  make_users

  local report=:
  [[ -z ${BOX_REPORT:-} ]] || report="echo $pid $BOX_CGROUPS >&$BOX_REPORT"
  unset BOX_REPORT BOX_CGROUPS
  export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
  # Copied into that user namespace, the mounts are locked: none can be unmounted or made writable.
  exec nsenter --user="/proc/self/fd/$users" unshare --mount --net --uts --ipc --cgroup /.box/confine \
    bash -euc "$(declare -f plug_in close_inherited); plug_in; $report; close_inherited; $1" init "${@:2}"
}
