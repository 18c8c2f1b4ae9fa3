import { expect, test } from 'vitest';
import { expectItToRunFromBytecode, needNode, serveNodes } from '../support/carried-node.js';
import { useSite } from '../support/site.js';

const { site, machine } = useSite();

test.for([22, 26])('a package carries Node %i, and declares libatomic if that needs it', async (major, context) => {
  needNode(context, major);
  await machine.sh(
    `node /opt/checkout/scripts/package.mjs --fast --formats deb,rpm,tar --node ${major} --out /srv/${major}
    dpkg -i /srv/${major}/*.deb`,
    { env: await serveNodes(site) },
  );
  expect(await machine.sh('/usr/bin/papply --version')).toContain(`node-v${major}.`);
  await expectItToRunFromBytecode(site, '/usr/bin/papply');

  const declarations = ['dpkg-deb -f *.deb Depends', 'rpm -qp --requires *.rpm'];
  for (const command of [...declarations, 'tar -xOf *.tar.gz papply/docs/installing.md | tail -n 1'])
    expect((await machine.sh(`cd /srv/${major}; ${command}`)).includes('libatomic'), command).toBe(major === 26);
});
