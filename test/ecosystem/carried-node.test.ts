import { expect, test } from 'vitest';
import { expectItToRunFromBytecode, needNode, serveNodes } from '../support/carried-node.js';
import { STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const PACKAGE = 'node /opt/checkout/scripts/package.mjs --fast --formats deb';

test('a package carries the Node 24 that was downloaded, with bytecode that it accepts', async (context) => {
  needNode(context, 24);
  // V8 would refuse bytecode that was made with this flag.
  const env = { ...(await serveNodes(site)), NODE_OPTIONS: '--stack-trace-limit=50' };
  await machine.sh(`${PACKAGE} --node 24 --out /srv/release; dpkg -i /srv/release/*.deb`, { env });
  expect(await machine.sh('/usr/bin/papply --version')).toContain('linux-x64 node-v24.');
  await expectItToRunFromBytecode(site, '/usr/bin/papply');

  // This Node's copyFile keeps the owner, who could then change the code that root runs.
  await machine.write('/srv/work/manifests/site.pp', '');
  await machine.sh('head -c 3000000 /dev/urandom >/srv/work/large; chown -R nobody: /srv/work');
  await machine.sh(`/usr/bin/papply run --dir /srv/work; cmp /srv/work/large ${STATE}/releases/*/large`);
  expect(await machine.sh(`find ${STATE}/releases ! -user root -o ! -group root`)).toBe('');
});

test('nothing is packaged from a download that does not start, is changed or missing, or is not safe on its way', async (context) => {
  needNode(context, 24);
  const env = await serveNodes(site);
  await machine.sh('mount --mkdir -t tmpfs -o noexec none /srv/noexec');
  const hardened = await machine.try(`TMPDIR=/srv/noexec ${PACKAGE} --node 24 --out /srv/refused`, { env });
  expect(hardened).toMatchObject({ code: 1, stderr: expect.stringMatching(/does not start.*EACCES.*TMPDIR/s) });

  await machine.sh('echo >>$(echo /srv/site/www/dist/v24*/*-x64.tar.gz)');
  const refusals = [
    ['24', {}, /node-v24\S+-linux-x64.tar.gz does not match SHASUMS256.txt/],
    ['24.0.99', {}, /Could not download https:\/\/autoserver\/dist\/v24.0.99\/SHASUMS256.txt\n.*404/],
    ['24', { NODEJS_ORG_MIRROR: 'http://me:secret@autoserver/dist' }, /download http:\/\/autoserver.*"http"/s],
    ['24', { NODEJS_ORG_MIRROR: 'https://autoserver/redirect?to=http://autoserver/dist' }, /"http"/],
    ['24', { CURL_CA_BUNDLE: '' }, /certificate/],
    ['/opt/checkout/.cache/conda/nodejs24/bin/node', {}, /needs libnode.so.137, which other machines may lack/],
  ];
  for (const [node, more, message] of refusals) {
    const result = await machine.try(`${PACKAGE} --node ${node} --out /srv/refused`, { env: { ...env, ...more } });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  }
  expect(await machine.exists('/srv/refused')).toBe(false);
});
