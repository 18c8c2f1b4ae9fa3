# Sourced by the scripts that must work on a bare Debian or Ubuntu machine with Node.

as_root() {
  if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

apt_ready() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs $*, and can install that only with apt." >&2
    exit 1
  fi
  [[ -n ${apt_updated:-} ]] || as_root apt-get update -qq
  apt_updated=1
}

is_installed() {
  # The vendor's Puppet will do as well.
  if [[ $1 == puppet-agent ]]; then command -v puppet >/dev/null || [[ -x /opt/puppetlabs/bin/puppet ]]; return; fi
  [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# need_packages PACKAGE...: installs the ones that are missing, and says so.
need_packages() {
  local missing=() package
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  echo "Installing with apt: ${missing[*]}" >&2
  apt_ready "${missing[@]}"
  # Before Ubuntu 24.04, Puppet's package had another name.
  apt-cache show puppet-agent &>/dev/null || missing=("${missing[@]/#puppet-agent/puppet}")
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
  # These were wanted for their programs, not as services of this machine.
  if [[ -d /run/systemd/system ]]; then
    if [[ " ${missing[*]} " == *' openssh-server '* ]]; then as_root systemctl disable --now ssh.socket ssh.service || true; fi
    if [[ " ${missing[*]}" == *' puppet'* ]]; then as_root systemctl disable --now puppet.service || true; fi
  fi
}

# need_downloads PACKAGE...: downloads packages, with whatever they need that this machine lacks, into .cache/debs.
need_downloads() {
  local dir=$PWD/.cache/debs
  [[ ! -e $dir/$(download_stamp "$@") ]] || return 0
  echo "Downloading, to install only inside the throwaway machines: $*" >&2
  apt_ready "$@"
  mkdir -p "$dir/partial"
  as_root apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$dir" -o APT::Sandbox::User=root "$@" >/dev/null
  as_root chown -R "$(id -u)" "$dir"
  touch "$dir/$(download_stamp "$@")"
}

download_stamp() { { echo "$@"; cat /var/lib/dpkg/status /var/lib/apt/lists/*Release 2>/dev/null || true; } | sha256sum | cut -c 1-16; }

# make_mirror DIR ARGUMENT...: makes DIR an apt repository with a minimal system, and with what apt would install for ARGUMENTS.
make_mirror() {
  local dir=$1 wanted=("${@:2}")
  apt_ready "${wanted[@]}"
  rm -rf "$dir"
  mkdir -p "$dir/partial"
  apt-cache show puppet-agent &>/dev/null || wanted=("${wanted[@]/#puppet-agent/puppet}")
  # With an empty status file, apt takes nothing for installed.
  as_root apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$dir" -o APT::Sandbox::User=root \
    -o Dir::State::status=/dev/null -o Dir::Cache::pkgcache= -o Debug::NoLocking=1 '?essential' apt "${wanted[@]}" >/dev/null
  as_root chown -R "$(id -u)" "$dir"
  (cd "$dir" && dpkg-scanpackages . >Packages 2>/dev/null)
}

# need_mirror PACKAGE...: such a repository in .cache/mirror.
need_mirror() {
  local dir=$PWD/.cache/mirror
  [[ $(cat "$dir/stamp" 2>/dev/null) != "$*" ]] || return 0
  echo "Downloading, as a package mirror for the throwaway machines: a minimal system and $*" >&2
  make_mirror "$dir" "$@"
  echo "$*" >"$dir/stamp"
}

# make_system NAME ARGUMENT...: makes .cache/NAME/root a system with all of such a repository installed.
make_system() {
  local dir=$PWD/.cache/$1
  as_root rm -rf --one-file-system "$dir"
  make_mirror "$dir/debs" "${@:2}"
  mkdir "$dir/root"
  as_root env -i PATH="$PATH" test/support/box test/support/build-system.sh ".cache/$1/debs" |
    as_root tar -C "$dir/root" --numeric-owner -x
  rm -rf "$dir/debs"
}

# need_live_root PACKAGE...: the system that test/support/live boots.
need_live_root() {
  [[ $(cat .cache/live/stamp 2>/dev/null) != "$*" ]] || return 0
  echo "Building a system for the throwaway machines to boot, with $*" >&2
  make_system live "$@"
  echo "$*" >.cache/live/stamp
}

# need_release VERSION COMMIT: that release's .deb in .cache/releases/VERSION, and its files, built from this repository's history.
need_release() {
  local commit=$2 dir=$PWD/.cache/releases/$1
  # In a shallow clone or an export, the tests that need it say why they are skipped.
  [[ ! -d $dir ]] && git cat-file -e "$commit^{commit}" 2>/dev/null || return 0
  echo "Building papply $1 from commit ${commit::7}, with its own package-lock.json, to test upgrades against" >&2
  rm -rf "$dir.new"
  mkdir -p "$dir.new/source"
  git archive "$commit" | tar -x -C "$dir.new/source"
  (
    cd "$dir.new/source"
    npm ci --include=dev --ignore-scripts --no-audit --prefer-offline --silent
    node scripts/package.mjs --fast --formats deb >/dev/null
    mv release/*.deb ../papply.deb
    dpkg-deb --extract ../papply.deb ..
  )
  rm -rf "$dir.new/source"
  mv "$dir"{.new,}
}

# need_offline_npm: npm and what it would download for a build, in .cache/npm, for a machine with no route out.
need_offline_npm() {
  local dir=$PWD/.cache/npm
  ! cmp -s package-lock.json "$dir/package-lock.json" || return 0
  echo 'Downloading, for npm inside the throwaway machines: the dependencies in package-lock.json' >&2
  rm -rf "$dir"
  mkdir -p "$dir/project"
  cp .npmrc package.json package-lock.json "$dir/project"
  (cd "$dir/project" && npm ci --include=dev --ignore-scripts --no-audit --silent --cache="$dir/cache")
  cp -r "$(dirname "$(readlink -f "$(command -v npm)")")/.." "$dir/program"
  # The cache is filed by the registry's address.
  printf '%s\n' "registry=$(npm config get registry)" offline=true audit=false >"$dir/npmrc"
  mv "$dir/project/package-lock.json" "$dir"
  rm -rf "$dir/project"
}

need_build() {
  if [[ ! -d node_modules/@oclif/core ]]; then
    echo 'Installing with npm: the dependencies in package-lock.json' >&2
    npm ci --include=dev --silent
  fi
  npm run --silent build
}

# packages_for KIND...: the packages of those kinds in test/support/packages.
packages_for() {
  local kind
  for kind; do sed -n "s/^$kind //p" test/support/packages; done | xargs
}

# need_bench_tools: the host's test tools, GNU time, and a fresh build.
need_bench_tools() {
  need_packages time $(packages_for host)
  need_build
}

# need_real_site: the benchmarks' control repository with real modules, in .cache/real-site.
need_real_site() {
  [[ ! .cache/real-site -nt bench/real-site.sh ]] || return 0
  apt_ready "Debian's Puppet modules"
  rm -rf .cache/real-site{,.new}
  bash bench/real-site.sh .cache/real-site.new
  mv .cache/real-site{.new,}
}

# need_bench_sites: the tools, the real site and its packages, and in .cache/modules those of the generated sites.
need_bench_sites() {
  need_bench_tools
  need_real_site
  need_downloads $(packages_for site)
  [[ ! -d .cache/modules ]] || return 0
  apt_ready stdlib and concat
  mkdir -p .cache/modules.new
  (cd .cache/modules.new && apt-get download -qq puppet-module-puppetlabs-{stdlib,concat} && for deb in *.deb; do dpkg-deb -x "$deb" .; done)
  mv .cache/modules{.new,}
}

# need_archive NAME SOURCE COMMAND...: what COMMAND prints in a box, in .cache/NAME.tar, until SOURCE or a package changes.
need_archive() {
  local archive=.cache/$1.tar
  [[ ! -e $archive || -n $(find /var/lib/dpkg/status "$2" -newer "$archive") ]] || return 0
  mkdir -p .cache
  rm -f "$archive"
  as_root env -i PATH="$PATH" test/support/box "${@:3}" >"$archive.new"
  mv "$archive"{.new,}
}

# need_warm_cache: what each throwaway machine would else work out anew: Puppet's paths and bytecode, and gitolite's set-up.
need_warm_cache() {
  need_archive warm src/puppet test/support/warm-cache.sh
  need_archive site test/support/site.sh sh -ec 'test/support/site.sh; tar -C / -c srv/site var/lib/gitolite3'
}
