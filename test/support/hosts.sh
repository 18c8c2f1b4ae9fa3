#!/usr/bin/env bash
# Runs inside the box, and makes more machines of it. webN is 127.0.0.(N+1), and `ssh webN` logs in as root.
#   hosts.sh prepare N       takes the picture of the box that web1..webN start from, and makes their keys
#   hosts.sh up NAME...      boots them afresh
#   hosts.sh down [NAME...]  switches them off, or all of them
#   hosts.sh on NAME SCRIPT  runs a bash script on one, without SSH
# Each has its own sshd, host key, name, processes and system folders. The network and /tmp are shared.
set -euo pipefail
"${0%/*}/require-box" || exit

hosts=/run/hosts
dirs=(/etc /var /root /home /opt /srv /usr)
address() { echo "127.0.0.$((${1#web} + 1))"; }
init_of() { local pid; pid=$(<"$hosts/$1/pid"); xargs <"/proc/$pid/task/$pid/children"; }

prepare() {
  local name dir
  mkdir -p $hosts/picture
  ssh-keygen -q -t ed25519 -N '' -f $hosts/id
  for name in $(seq -f 'web%g' "$1"); do
    ssh-keygen -q -t ed25519 -N '' -f "$hosts/$name.key"
    echo "$(address "$name") $name.example.test $name" >>/etc/hosts
    echo "$name,$name.example.test,$(address "$name") $(<"$hosts/$name.key.pub")" >>$hosts/known_hosts
  done
  for dir in "${dirs[@]}"; do cp -a "/.box$dir/upper" "$hosts/picture$dir"; done
  printf 'Host web* 127.0.0.* !127.0.0.1\n  IdentityFile %s\n  GlobalKnownHostsFile %s\n' $hosts/id $hosts/known_hosts \
    >/etc/ssh/ssh_config.d/hosts.conf
}

# Process 1 of a host.
boot() {
  local name=$1 dir layers
  cd /
  mount -t proc -o ro proc /proc
  hostname "$name.example.test"
  for dir in "${dirs[@]}"; do
    layers=$hosts/$name$dir
    mkdir -p "$layers"/{upper,work}
    chmod --reference="$dir" "$layers/upper"
    mount -n -t overlay overlay -o "userxattr,lowerdir=$hosts/picture$dir:/.box$dir/lower,upperdir=$layers/upper,workdir=$layers/work" "$dir"
  done
  mount --bind /.box/checkout /opt/checkout
  install -m 600 "$hosts/$name.key" /etc/ssh/host_key
  install -m 644 $hosts/id.pub /etc/ssh/authorized_keys
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir /run/sshd /run/lock
  while :; do
    /usr/sbin/sshd -D -e -f /dev/null -h /etc/ssh/host_key -o ListenAddress="$(address "$name")" -o UsePAM=no \
      -o AuthorizedKeysFile=/etc/ssh/authorized_keys -o PidFile=/run/sshd.pid || true
    sleep 2
  done
}

down() {
  local name
  (($#)) || set -- $(find $hosts -maxdepth 1 -type d -name 'web*' -printf '%f\n')
  for name; do
    [[ -d $hosts/$name ]] || continue
    kill -KILL "$(init_of "$name")"
    while (: <"/dev/tcp/$(address "$name")/22") 2>/dev/null; do sleep 0.02; done
    rm -rf "${hosts:?}/$name"
  done
}

up() {
  local name
  down "$@"
  for name; do
    mkdir "$hosts/$name"
    setsid unshare --mount --uts --pid --fork --kill-child "$0" boot "$name" </dev/null &>"$hosts/$name/log" &
    echo $! >"$hosts/$name/pid"
  done
  for name; do
    for _ in {1..1200}; do grep -qs 'Server listening' "$hosts/$name/log" && continue 2; sleep 0.05; done
    echo "$name did not start: $(<"$hosts/$name/log")" >&2
    exit 1
  done
}

on() {
  exec nsenter --target "$(init_of "$1")" --mount --uts --pid --wdns=/ bash -eo pipefail -c "$2"
}

"$@"
