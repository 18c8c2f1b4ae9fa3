# Sourced: a throwaway machine's disk, which is in memory.

disk=/run/disk

# share SOURCE PATH: the machine sees the real folder SOURCE at PATH, and cannot write to it.
share() {
  mkdir -p "$disk$2"
  mount --bind -o ro,nodev "$1" "$disk$2"
}

# make_disk SYSTEM: mounts at $disk a copy of the system in the folder SYSTEM, set up as node1.example.test.
make_disk() {
  local system=${1%/} dir layers xattrs=
  # hosts.sh can copy only such layers, and tmpfs can hold them since Linux 6.6.
  if printf '6.6\n%s\n' "$(uname -r)" | sort -CV; then xattrs=,userxattr; fi

  mount -t tmpfs -o mode=755,size=1m tmpfs /run
  mkdir $disk
  mount -t tmpfs -o mode=755,size=$((max_memory * 3 / 4)) papply-box $disk
  mkdir $disk/{boot,dev,mnt,proc,run,sys}
  mkdir -m 1777 $disk/tmp
  find "$system/" -maxdepth 1 -type l -lname '*usr/*' -exec cp -P -t $disk {} +
  for dir in /etc /opt /usr /var; do share "$system$dir" "/.box$dir/lower"; done
  for dir in /etc /opt /usr /var /home /root /srv; do
    layers=$disk/.box$dir
    mkdir -p "$layers"/{lower,upper,work} $disk$dir
    mount -t overlay -o "lowerdir=$layers/lower,upperdir=$layers/upper,workdir=$layers/work$xattrs" overlay $disk$dir
  done
  chmod 700 $disk/root
  install -m 755 "${BASH_SOURCE%/*}/confine" $disk/.box/confine
  chroot $disk bash -eu -c "$(declare -f set_up); set_up"
}

# In a chroot, where no symlink leads to the real machine.
set_up() {
  # Nothing of the real machine's own set-up may decide a test.
  rm -rf /etc/{hostname,hosts,resolv.conf,gitconfig,papply} /var/lib/papply
  echo node1.example.test >/etc/hostname
  echo '127.0.0.1 localhost node1.example.test node1 autoserver' >/etc/hosts
  : >/etc/resolv.conf
  # Indexing the manual pages would take seconds after each install.
  rm -f /var/lib/man-db/auto-update
  # On a virtual machine Facter asks the cloud's metadata service, and only its blocklist stops that.
  mkdir -p /etc/facter /etc/puppetlabs/facter
  echo 'facts : { blocklist : [ "EC2", "GCE", "az_metadata", "cloud" ] }' >/etc/facter/facter.conf
  cp /etc/facter/facter.conf /etc/puppetlabs/facter/
}
