#!/usr/bin/env bash
# Runs inside the box, and makes it a machine that the site with real modules can manage.
set -euo pipefail
"${0%/*}/require-box" || exit

read -ra packages < <(sed -n 's/^site //p' /opt/checkout/test/support/packages)
# The other systems that scripts/systems.sh builds have them already.
if ! command -v apache2 >/dev/null; then
  cp -sf /opt/checkout/.cache/debs/*.deb /var/cache/apt/archives/
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-download --no-install-recommends \
    -o Dpkg::Options::=--force-unsafe-io "${packages[@]}" >/dev/null
fi
# With full lists, the apt module's facts take seconds.
rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /usr/share/puppet/modules
# Debian 12's modules are written for the defaults of Puppet 7.
for confdir in /etc/puppet /etc/puppetlabs/puppet; do
  test ! -d $confdir || printf '[main]\nstrict = warning\nstrict_variables = false\ninclude_legacy_facts = true\n' >$confdir/puppet.conf
done
