#!/usr/bin/env bash
# node-mirror.sh MAJOR|arm64...: adds those builds to .cache/node-mirror, which is laid out as the Node project's downloads are.
# Each is a real Node, conda-forge's or for arm64 Debian's, behind an executable that links only what an official one does.
# They start only on a throwaway machine. Without micromamba, the tests say why they are skipped, and in CI fail.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/needs.sh
source scripts/systems.sh
mirror=$PWD/.cache/node-mirror
work=$(mktemp -d)
trap 'as_root rm -rf "$work"' EXIT

# publish VERSION ARCH: makes a build of $work/node.
publish() {
  local name=node-$1-linux-$2 latest=$mirror/latest-${1%%.*}.x
  install -D "$work/node" "$work/$name/bin/node"
  echo 'Node.js is licensed for use as follows: (a stand-in for the text)' >"$work/$name/LICENSE"
  mkdir -p "$mirror/$1" "$latest"
  tar -C "$work" -czf "$mirror/$1/$name.tar.gz" "$name"
  (cd "$mirror/$1" && sha256sum node-*) >"$mirror/$1/SHASUMS256.txt"
  # The two architectures may have different versions here.
  cat "$mirror/${1%%.*}".*/SHASUMS256.txt >"$latest/SHASUMS256.txt"
}

add_x64() {
  local prefix=.cache/conda/nodejs$1 links=(-ldl)
  [[ -e $prefix/stamp ]] || command -v micromamba >/dev/null || return 0
  need_conda nodejs "$1"
  (($1 < 25)) || links+=(-Wl,--no-as-needed -l:libatomic.so.1)
  gcc test/support/node-stand-in.c -DLIBNODE="\"/opt/checkout/$(echo "$prefix"/lib/libnode.so.*)\"" -o "$work/node" "${links[@]}"
  publish "$("$prefix/bin/node" --version)" x64
}

# .cache/arm64 has qemu-aarch64, and in root/ the libraries for it. Nothing is installed, so no binfmt handler is registered.
fetch_arm64() {
  local dir=$PWD/.cache/arm64 other deb
  [[ ! -d $dir ]] || return 0
  echo "Downloading, to unpack in .cache/arm64: qemu-user, and Debian unstable's Node for arm64" >&2
  read_suite "$work" sid -o Dir::State::status=/dev/null -o Debug::NoLocking=1 \
    -o APT::Architecture=arm64 -o 'APT::Architectures=arm64,amd64'
  as_root apt-get install -qq "${other[@]}" --download-only --no-install-recommends nodejs >/dev/null
  (cd "$work" && as_root apt-get download -qq "${other[@]}" qemu-user:amd64)
  mkdir -p "$work/arm64/root"
  dpkg-deb --fsys-tarfile "$work"/qemu-user_*.deb | tar -C "$work/arm64" -x --strip-components=3 ./usr/bin/qemu-aarch64
  for deb in "$work"/archives/*.deb; do dpkg-deb --extract "$deb" "$work/arm64/root"; done
  ln -s usr/lib "$work/arm64/root/lib"
  mv "$work/arm64" "$dir"
}

# Debian's executable only calls libnode. The copy asks for that by the name of libdl, which today's glibc leaves empty.
add_arm64() {
  fetch_arm64
  local root=.cache/arm64/root
  (cd $root/usr/lib/aarch64-linux-gnu && ln -sf libnode.so.* libdl.so.2)
  LC_ALL=C sed 's/libnode\.so\.[0-9]\{3\}/libdl.so.2\x00\x00\x00\x00/' $root/usr/bin/node >"$work/node"
  publish "$(.cache/arm64/qemu-aarch64 -L $root $root/usr/bin/node --version)" arm64
}

need_packages $(packages_for builder)
for build; do
  if [[ $build == arm64 ]]; then add_arm64; else add_x64 "$build"; fi
done
