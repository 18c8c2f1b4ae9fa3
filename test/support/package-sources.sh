#!/usr/bin/env bash
# Runs inside the box. Makes this machine's own programs into packages and gems, for the site's web server to offer:
#   - signed yum and apt repositories with release packages, at the names and paths of OpenVox's
#   - /srv/system, an unsigned repository that stands for a distribution's
#   - a gem source
set -euo pipefail
"${0%/*}/require-box" || exit

www=/srv/site/www
mkdir -p /srv/build && cd /srv/build

echo '127.0.0.1 yum.voxpupuli.org apt.voxpupuli.org' >>/etc/hosts
openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=autoserver -keyout /srv/site/ca.key -out /srv/site/ca.pem \
  -addext subjectAltName=DNS:autoserver,DNS:yum.voxpupuli.org,DNS:apt.voxpupuli.org
cat /srv/site/ca.pem >>/etc/ssl/certs/ca-certificates.crt

export GNUPGHOME=$PWD/gnupg
mkdir -m 700 gnupg
for owner in vendor stranger; do
  gpg --batch --passphrase '' --quick-generate-key $owner rsa2048 sign never
  gpg --armor --export $owner >$www/$owner.asc
done

# rpm_of NAME VERSION ARCH FILE packs the folder NAME. deb_of is the same.
rpm_of() {
  printf '%s\n' "Name: $1" "Version: $2" 'Release: 1' 'Summary: -' 'License: MIT' 'AutoReqProv: no' \
    '%define __os_install_post %{nil}' '%define _build_id_links none' '%description' \
    '%install' "cp -a $PWD/$1/. %{buildroot}" '%files' "$(find "$1" ! -type d -printf '/%P\n')" >spec
  rpmbuild -bb --quiet --target "$3" --define "_rpmdir $PWD" --define '_rpmfilename built.rpm' spec
  install -D -m 644 built.rpm "$4"
}
deb_of() {
  mkdir -p "$1/DEBIAN" "${4%/*}"
  printf '%s\n' "Package: $1" "Version: $2" "Architecture: $3" 'Maintainer: -' 'Description: -' >"$1/DEBIAN/control"
  dpkg-deb -Znone --build "$1" "$4"
}
put() { install -D -m "${2:-644}" <(cat) "$1"; }

install -D /usr/bin/ssh openssh-clients/usr/bin/ssh
install -D /usr/bin/tar tar/usr/bin/tar
install -D /usr/bin/gzip gzip/usr/bin/gzip
install -D /usr/bin/eyaml rubygem-hiera-eyaml/usr/bin/eyaml
for name in openssh-clients tar gzip rubygem-hiera-eyaml; do rpm_of $name 1 "$(arch)" /srv/system/$name.rpm; done
createrepo_c /srv/system
printf '[system]\nname=system\nbaseurl=file:///srv/system\ngpgcheck=0\n' | put /etc/yum.repos.d/system.repo

# The vendor's layout: a Ruby of its own, and a wrapper on no PATH.
bin=/opt/puppetlabs/puppet/bin
install -D /usr/bin/ruby openvox-agent$bin/ruby
for name in puppet facter gem; do sed "1c #!$bin/ruby" /usr/bin/$name | put openvox-agent$bin/$name 755; done
printf '#!/bin/sh\nexec %s/"${0##*/}" "$@"\n' $bin | put openvox-agent$bin/wrapper.sh 755
mkdir openvox-agent/opt/puppetlabs/bin
ln -s ../puppet/bin/wrapper.sh openvox-agent/opt/puppetlabs/bin/puppet

yum=$www/openvox8/el/9/$(arch)
key=/etc/pki/rpm-gpg/GPG-KEY-openvox-openvox8-release
put openvox8-release$key <$www/vendor.asc
put openvox8-release/etc/yum.repos.d/openvox8-release.repo <<REPO
[openvox8]
name=OpenVox 8
baseurl=https://yum.voxpupuli.org/openvox8/el/9/\$basearch
gpgkey=file://$key
gpgcheck=1
REPO
rpm_of openvox8-release 1 noarch $www/openvox8-release-el-9.noarch.rpm
rpm_of openvox-agent 8.28.0 "$(arch)" "$yum/openvox-agent.rpm"
rpmsign --addsign --define '_gpg_name vendor' --define '__gpg /usr/bin/gpg' $www/*.rpm "$yum"/*.rpm
createrepo_c "$yum"

rm -r openvox8-release
put openvox8-release/etc/apt/keyrings/openvox.asc <$www/vendor.asc
echo 'deb [signed-by=/etc/apt/keyrings/openvox.asc] https://apt.voxpupuli.org debian12 openvox8' |
  put openvox8-release/etc/apt/sources.list.d/openvox8-release.list
deb_of openvox8-release 1 all $www/openvox8-release-debian12.deb
# As the vendor's does.
printf '#!/bin/sh\nsystemctl enable puppet.service\n' | put openvox-agent/DEBIAN/postinst 755
printf '[Install]\nWantedBy=multi-user.target\n' | put openvox-agent/usr/local/lib/systemd/system/puppet.service
debarch=$(dpkg --print-architecture)
deb_of openvox-agent 8.28.0 "$debarch" $www/pool/openvox-agent.deb
mkdir r10k
dpkg --listfiles r10k | grep -v /doc/ | tar --create --no-recursion --files-from - | tar -x -C r10k
deb_of r10k 1 all $www/pool/r10k.deb
(
  cd $www
  list=openvox8/binary-$debarch/Packages
  for deb in pool/*; do
    dpkg-deb --field "$deb"
    printf '%s\n' "Filename: $deb" "Size: $(stat -c %s "$deb")" "SHA256: $(sha256sum <"$deb" | cut -c 1-64)" ''
  done | put "dists/debian12/$list"
  cd dists/debian12
  printf '%s\n' 'Suite: debian12' 'Components: openvox8' "Architectures: $debarch" "Date: $(date -Ru)" 'SHA256:' \
    " $(sha256sum <"$list" | cut -c 1-64) $(stat -c %s "$list") $list" | gpg --local-user vendor --clearsign >InRelease
)
gpgconf --kill all

ruby "${0%/*}/gem-source.rb" $www/gems
printf ':sources:\n- http://autoserver/gems/\n' >/etc/gemrc
