import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectItToRunFromBytecode, needNode, serveNodes } from '../support/carried-node.js';
import { useSite } from '../support/site.js';

const { site, machine } = useSite();
const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
const ARM64 = '/opt/checkout/.cache/arm64';
const release = `cd /opt/checkout; ${scripts.release} --fast --out /srv/release`;

test('with no qemu there is no release, and a Node that is given as a file is carried without bytecode', async (context) => {
  needNode(context, 24);
  const refused = await machine.try(release, { env: await serveNodes(site) });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/qemu-aarch64 was not found.*qemu-user/s) });

  const { code, stderr } = await machine.try(`set -e; cd /srv; tar -xf site/www/dist/*/*-arm64.tar.gz; mv node-v* arm
    install -D {/opt/checkout/.cache/conda/nodejs24,arm}/include/node/node_version.h
    node /opt/checkout/scripts/package.mjs --fast --formats tar --node arm/bin/node --out plain`);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/^Warning: .* no bytecode/) });
  const files = await machine.sh('tar -tf /srv/plain/*-linux-arm64.tar.gz');
  expect(files.match(/quick-run.*/g)).toEqual(['quick-run.cjs']);
});

test('a release has Node 24 for both architectures, and the arm64 package applies a commit under qemu', async (context) => {
  needNode(context, 24);
  await machine.sh(
    `ln -s ${ARM64}/qemu-aarch64 /usr/local/bin/; mount --bind --mkdir ${ARM64}/root /usr/aarch64-linux-gnu`,
  );
  await machine.sh(release, { env: await serveNodes(site) });
  expect((await machine.sh('cd /srv/release; sha256sum --check --strict SHA256SUMS')).split('\n')).toHaveLength(7);
  expect(await machine.sh('rpm -qp --qf %{ARCH} /srv/release/*.aarch64.rpm')).toBe('aarch64');
  expect(await machine.sh('dpkg-deb -f /srv/release/*_arm64.deb Architecture')).toBe('arm64');

  await machine.sh('dpkg-deb -x /srv/release/*_amd64.deb /srv/x64; dpkg-deb -x /srv/release/*_arm64.deb /srv/arm64');
  expect(await machine.sh('/srv/x64/usr/bin/papply --version')).toContain('linux-x64 node-v24.');
  // As the launcher does, which could start it only with a binfmt handler in this kernel.
  const home = '/srv/arm64/usr/lib/papply';
  const papply = `qemu-aarch64 -L /usr/aarch64-linux-gnu ${home}/libexec/node ${home}/bin/run.js`;
  expect(await machine.sh(`${papply} --version`)).toContain('linux-arm64 node-v24.');
  await expectItToRunFromBytecode(site, papply);
  expect(JSON.parse(await machine.sh(`${papply} history --json`))).toMatchObject([{ outcome: 'changed' }]);
});
