# Sourced, after needs.sh: the other systems that throwaway machines can be copies of.
# Each is built in .cache/NAME the first time. Remove that folder to get newer packages.

# use_system NAME: from here on, throwaway machines are copies of that system, and `node` is its Node.
use_system() {
  need_system "$1"
  case $1 in
    ruby3.2) use_node 22 ;;
    puppet8) use_node 24 ;;
    ruby4.0) use_node 26 ;;
  esac
  export BOX_ROOT=$PWD/.cache/$1/root
}

need_system() {
  local packages="libstdc++6 login tzdata time $(packages_for site host)"
  case $1 in
    puppet7) need_debian "$1" bookworm $packages ;;
    puppet8) need_debian "$1" trixie $packages ;;
    openvox9)
      packages=${packages/puppet-agent/openvox-agent}
      need_debian "$1" sid ${packages/ cron / cronie } $(packages_for unstable)
      prefer_new_programs ".cache/$1/root"
      # With json 3, OpenVox 9.0.0~rc1 cannot read a module's metadata.json. Ruby's own json will do.
      as_root rm -f ".cache/$1"/root/usr/lib/*/rubygems-integration/*/specifications/json-3.*.gemspec
      ;;
    ruby2.7) need_vendor_layout "$1" puppet7 ;;
    ruby3.2) need_vendor_layout "$1" puppet8 ;;
    ruby4.0) need_vendor_layout "$1" openvox9 ;;
    *) echo "There is no system \"$1\". scripts/systems.sh lists them." >&2; exit 64 ;;
  esac
}

# need_debian NAME SUITE PACKAGE...: that release of Debian.
need_debian() {
  local dir=$PWD/.cache/$1 suite=$2 work other
  [[ $(cat "$dir/stamp" 2>/dev/null) != "${*:3}" ]] || return 0
  need_packages iproute2 $(packages_for builder)
  echo "Building Debian $suite in .cache/$1, with ${*:3}" >&2
  work=$(mktemp -d)
  read_suite "$work" "$suite"
  apt_updated=1 make_system "$1" "${other[@]}" "${@:3}"
  as_root rm -rf "$work"
  echo "${*:3}" >"$dir/stamp"
}

# read_suite DIR SUITE OPTION...: fetches the lists of that release into DIR, and sets $other to apt's options for them.
# This machine's apt does it, since it knows the way to a mirror. With lists of its own, it needs no lock of another apt's.
read_suite() {
  local mirror
  [[ -n $(debian_mirror) ]] || apt_ready "Debian $2"
  mirror=$(debian_mirror)
  : "${mirror:?this machine is not Debian, so set DEBIAN_MIRROR to the address of a Debian mirror}"
  mkdir -p "$1"/{lists/partial,archives/partial,none}
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >"$1/sources.list"
  other=(-o Dir::Etc::sourcelist="$1/sources.list" -o Dir::Etc::sourceparts="$1/none" -o Dir::State::lists="$1/lists"
    -o Dir::Cache="$1" -o APT::Sandbox::User=root "${@:3}")
  as_root apt-get update -qq "${other[@]}"
}

debian_mirror() { echo "${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}"; }

# prefer_new_programs ROOT: gives uutils and sudo-rs the usual names, as Ubuntu does, and dnf5, as Fedora does.
prefer_new_programs() {
  as_root ln -sfr -t "$1/usr/bin" "$1"/usr/lib/cargo/bin/{coreutils/*,sudo}
  as_root ln -sf dnf5 "$1/usr/bin/dnf"
}

# need_vendor_layout rubyVERSION BASE: the system BASE, with its Puppet moved to such a Ruby under /opt/puppetlabs.
need_vendor_layout() {
  local dir=$PWD/.cache/$1 base=$PWD/.cache/$2 version=${1#ruby} name
  need_system "$2"
  need_conda ruby "$version" --relocate-prefix /opt/puppetlabs/puppet
  [[ ! $dir/stamp -nt $base/stamp || ! $dir/stamp -nt ${BASH_SOURCE[0]} ]] || return 0
  echo "Building .cache/$1: .cache/$2, with its Puppet on Ruby $version" >&2
  as_root rm -rf --one-file-system "$dir"
  mkdir "$dir"
  # The two share their files, so none may be changed in place.
  as_root cp -al "$base/root" "$dir"

  local root=$dir/root vendor=$dir/root/opt/puppetlabs
  as_root mkdir -p "$vendor/bin"
  as_root cp -dR ".cache/conda/$1" "$vendor/puppet"
  # Debian's libraries will do, where they are pure Ruby. This Ruby has a RubyGems of its own.
  local lib=$vendor/puppet/lib/ruby gems=$root/usr/share/rubygems-integration/all
  as_root cp -dR "$root/usr/lib/ruby/vendor_ruby" "$lib"
  as_root cp -dR "$gems"/{gems,specifications} "$lib/gems/$version.0"
  # OpenVox is a gem in Debian, but not in the vendor's package.
  [[ $2 != openvox* ]] || as_root cp -dR "$gems"/gems/openvox-*/lib/* "$lib/vendor_ruby"
  as_root rm -rf "$lib"/vendor_ruby/rubygems{,.rb} "$lib"/gems/*/*/openvox-*
  as_root install test/support/vendor-wrapper.sh "$vendor/puppet/bin/wrapper.sh"
  for name in puppet facter; do
    as_root mv "$root/usr/bin/$name" "$vendor/puppet/bin"
    as_root sed -i '1c #!/opt/puppetlabs/puppet/bin/ruby' "$vendor/puppet/bin/$name"
    as_root ln -s ../puppet/bin/wrapper.sh "$vendor/bin/$name"
  done
  # For the scenarios that call them by name.
  for name in puppet facter gem; do as_root ln -s /opt/puppetlabs/puppet/bin/wrapper.sh "$root/usr/local/bin/$name"; done
  touch "$dir/stamp"
}

# use_node MAJOR: puts that Node first on PATH, which is where the box takes it from.
use_node() {
  [[ $(node --version) != "v$1".* ]] || return 0
  need_conda nodejs "$1"
  # Its own bin would bring an openssl along.
  local dir=$PWD/.cache/conda/nodejs$1/only-node
  mkdir -p "$dir"
  ln -sf ../bin/node "$dir"
  PATH=$dir:$PATH
}

# need_conda PACKAGE VERSION ARGUMENT...: that package of conda-forge, in .cache/conda/PACKAGEVERSION.
need_conda() {
  local prefix=$PWD/.cache/conda/$1$2
  [[ ! -e $prefix/stamp ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs $1 $2 from conda-forge. Put micromamba on PATH, to install it with." >&2
    exit 1
  fi
  echo "Installing with micromamba, into .cache/conda: $1 $2" >&2
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$1=$2" "${@:3}" >&2
  touch "$prefix/stamp"
}
