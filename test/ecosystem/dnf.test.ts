import { beforeAll, beforeEach, expect, test } from 'vitest';
import { motd, useSite } from '../support/site.js';
import { printSnippet, TARBALL } from '../support/snippets.js';

const { site, machine } = useSite();
const VENDOR = '/opt/puppetlabs/puppet/bin';
const Puppetfile = "mod 'lib', git: 'gitlab:lib.git', branch: 'master'";
const HIERA = `version: 5
hierarchy:
  - name: secrets
    lookup_key: eyaml_lookup_key
    path: secrets.eyaml
    options: { pkcs7_private_key: /srv/keys/private_key.pkcs7.pem, pkcs7_public_key: /srv/keys/public_key.pkcs7.pem }
`;
let secret: string;

const claimToBe = (fields) => machine.write('/etc/os-release', fields.replaceAll(', ', '\n'));
const bootstrap = (flags = '') => machine.papply(`bootstrap --no-run --schedule none --max-wait 1s --json ${flags}`);

beforeAll(async () => {
  await machine.install('systemd', 'cron', 'dnf', 'createrepo-c');
  secret = await machine.sh('cd /srv; eyaml createkeys </dev/null &>/dev/null; eyaml encrypt -q -o string -s s3cret');
  await machine.sh(`/opt/checkout/test/support/package-sources.sh
    dpkg --remove --force-depends r10k hiera-eyaml openvox-agent
    mkdir -p /var/lib/puppet # Where Debian has an openvox-agent of its own, this went with it
    rm -rf /usr/bin/puppet /etc/apt/sources.list /etc/apt/sources.list.d/*`);
  await site.startHttps();
});

beforeEach(async () => {
  await machine.sh('rm -rf /opt/puppetlabs');
  await site.push('master', { 'manifests/init.pp': 'class lib {}' }, { repo: 'lib' });
});

test('a Red Hat-like machine gets no Puppet unasked or unsigned, and its kickstart gets OpenVox and the gems', async () => {
  await site.push('master', {
    ...motd("${lookup('password')}", 'include lib'),
    Puppetfile,
    'hiera.yaml': HIERA,
    'data/secrets.eyaml': `password: ${secret}`,
  });
  // The real tarball takes seconds to build, and provisioning.test.ts has it.
  const digest =
    await machine.sh(`cd /srv/site/www; mkdir -p papply/bin; ln -s /opt/checkout/bin/run.js papply/bin/papply
    tar -cz papply | tee papply.tar.gz | sha256sum | cut -c 1-64`);
  const kickstart = await printSnippet(
    machine,
    `kickstart --from ${TARBALL}#sha256=${digest} --package-source openvox --max-wait 1s`,
  );
  const mirror = 'https://autoserver/openvox8/el/9/$basearch';
  await machine.write(
    '/srv/site/www/mirror.repo',
    `[mirror]\nbaseurl=${mirror}\ngpgcheck=1\ngpgkey=https://autoserver/stranger.asc\n`,
  );

  await machine.without('/usr/bin/apt-get /usr/bin/ssh /usr/bin/tar', async () => {
    await claimToBe('ID=fedora, VERSION_ID=99, PRETTY_NAME="Fedora Linux 99"');
    expect((await bootstrap()).stderr).toMatch(/dnf has no package for Puppet.*--package-source openvox/s);
    expect((await bootstrap('--package-source openvox')).json).toMatchObject({
      exitCode: 1,
      error: { hint: expect.stringContaining('OpenVox 8 may have no packages for Fedora Linux 99') },
    });
    await machine.sh('cp /srv/site/www/mirror.repo /srv/system.REPO; echo "<html>" >/srv/page.rpm');
    expect((await bootstrap('--package-source /srv/system.REPO')).stderr).toContain(
      'a different /etc/yum.repos.d/system.repo',
    );
    expect((await bootstrap('--package-source /srv/page.rpm')).stderr).toContain('page.rpm is not a package');

    await machine.write(
      '/srv/mirror.repo',
      '[mirror]\nbaseurl=http://autoserver:81\ngpgcheck=1\nskip_if_unavailable=1\n',
    );
    expect((await bootstrap('--package-source /srv/mirror.repo')).json.error).toMatchObject({ kind: 'outage' });

    const forged = await bootstrap('--debug --package-source https://ann:hunter2@autoserver/mirror.repo');
    expect(forged.json).toMatchObject({ exitCode: 1, packageSource: null });
    expect(forged.stderr).toMatch(/dnf install failed.*(GPG check|Signature verification) failed/is);
    expect(await machine.sh('ls /etc/yum.repos.d')).toBe('system.repo');
    expect(forged.output).not.toContain('hunter2');
    expect(await machine.exists('/opt/puppetlabs')).toBe(false);

    await claimToBe('ID="rocky", ID_LIKE="rhel centos fedora", VERSION_ID="9.6"');
    await machine.sh('rm /etc/papply/config.yaml');
    const post = await machine.try('env -i PATH=/usr/sbin:/usr/bin SYSTEMD_OFFLINE=1 sh', {
      input: kickstart.replace(/^%.*/gm, ''),
    });
    expect(post.code, post.output).toBe(0);
    expect(post.output).toMatch(
      /Added the package source openvox8-release-el-9.*Installed openssh-clients, openvox-agent.*Installed r10k \(gem\).*Installed hiera-eyaml \(gem\).*at the next boot/s,
    );
    expect(await machine.sh(`ls ${VENDOR}`)).toMatch(/eyaml.*r10k/s);

    await machine.sh('env -i PATH=/usr/bin:/bin /usr/local/bin/papply run');
    expect(await machine.read('/srv/out/motd')).toBe('s3cret');

    // A machine with a Puppet gets no source, and a kickstart must not end well without a gem that its runs need.
    await machine.sh(`${VENDOR}/gem uninstall --executables hiera-eyaml`);
    const again = await machine.without('/srv/site/www/gems', () => bootstrap('--package-source openvox9'));
    expect(again.json).toMatchObject({
      exitCode: 1,
      error: { message: expect.stringContaining('could not install hiera-eyaml') },
      packageSource: null,
      installed: [],
      config: { changed: false },
    });
  });
});

test("with apt, a source that cannot be read gives no other Puppet and does not stay, and the vendor's agent stays off", async () => {
  await site.push('master', { ...motd('master'), Puppetfile });
  await claimToBe('ID=debian, VERSION_ID="12"');
  await machine.write('/srv/my mirror.list', 'deb https://autoserver debian12 openvox8\n');

  const unsigned = await bootstrap('--package-source "/srv/my mirror.list"');
  expect(unsigned.json, unsigned.stderr).toMatchObject({
    exitCode: 1,
    error: { message: expect.stringContaining('is not signed') },
  });
  const outage = await machine.without('/srv/site/www/dists', () => bootstrap('--package-source openvox'));
  expect(outage.stderr).toContain('Removed openvox8-release again');
  expect(await machine.sh('ls /etc/apt/sources.list.d')).toBe('');

  // The machine's own source has a Puppet, and the new one has none for this architecture.
  const signed = 'signed-by=/srv/site/www/vendor.asc';
  await machine.write('/etc/apt/sources.list', `deb [${signed}] https://apt.voxpupuli.org debian12 openvox8\n`);
  await machine.write('/srv/other.list', `deb [arch=s390x ${signed}] https://autoserver debian12 openvox8\n`);
  expect((await bootstrap('--package-source /srv/other.list')).json).toMatchObject({
    exitCode: 1,
    packageSource: null,
    error: { message: expect.stringMatching(/only openvox-agent 8.28.0.*without the new package source/) },
  });
  await machine.sh('rm /etc/apt/sources.list');

  // Killed while a file that stops apt altogether is in place.
  await machine.write('/srv/bad.list', 'deb https://autoserver\n');
  await machine.write(
    '/srv/killer/apt-get',
    '#!/bin/sh\ntest ! -e /etc/apt/sources.list.d/bad.list || kill -9 $PPID\n',
    '755',
  );
  await machine.try('PATH=/srv/killer:$PATH papply bootstrap --package-source /srv/bad.list');
  expect(await machine.sh('ls /etc/apt/sources.list.d')).toBe('bad.list');

  const release = 'apt.voxpupuli.org/openvox8-release-debian12.deb';
  const { json, stderr } = await bootstrap(`--package-source https://ann:hunter2@${release}`);
  expect(json, stderr).toMatchObject({
    exitCode: 0,
    packageSource: `https://ann:***@${release}`,
    installed: ['openvox-agent', 'r10k'],
  });
  expect(stderr).toContain('Disabled puppet.service');
  expect((await machine.try('systemctl is-enabled puppet.service')).stdout).toBe('disabled\n');
});
