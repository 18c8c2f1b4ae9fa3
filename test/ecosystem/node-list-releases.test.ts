// A node list that changes while a machine is pinned, cut off or fetching, and one that is signed with GPG.
import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { code, ORIGIN, useNodeList, WORK } from '../support/secrets.js';

const { site, machine, admin, errorOf } = useNodeList();
const WRITE = "file { '/srv/out/pw': content => lookup('pw') }";
const password = () => machine.sh('cat /srv/out/pw; rm /srv/out/pw');
const listTip = () => site.git('git ls-remote origin papply-nodes | cut -f1');

test('a pinned machine follows the list, and a folder says which key an outage keeps from it', async () => {
  await site.push('master', code(WRITE, { pw: await admin.encrypt('own', 'first-1') }));
  await machine.sh('papply run; papply pin --current; rm /srv/out/pw');
  await admin.nodes('rekey own --yes');
  await site.git('echo second-2 | papply secret set pw');

  await site.stopGit();
  expect(await errorOf(`run --dir ${WORK} --ignore-pin`)).toMatchObject({
    message: expect.stringMatching(/secret pw .* key 2 of the group own/),
  });
  expect(await errorOf()).toBeNull();
  expect(await password()).toBe('first-1');
  await site.startGit();
  expect(await errorOf(`run --dir ${WORK} --ignore-pin`)).toBeNull();
  expect(await password()).toBe('second-2');

  await admin.nodes('remove node1.example.test --yes');
  expect((await errorOf('run --if-changed')).message).toContain('has a key that was removed');
  await admin.acceptSelf('--fingerprint $(papply nodes key | grep -o "SHA256:\\S*")');
  expect(await errorOf('run --if-changed')).toBeNull();
  expect(await password()).toBe('first-1');
});

test('a machine that is accepted while it fetches does not skip its next run, and opens its secret', async () => {
  await machine.sh('rm /etc/papply/key');
  await admin.nodes('remove node1.example.test --yes');
  await site.push('master', code(WRITE, { pw: await admin.encrypt('own', 'first-1') }));
  // The server waits before it sends its first objects.
  const gate = '#!/bin/sh\ntouch /tmp/fetching; until test -e /tmp/accepted; do sleep 0.1; done; exec "$@"';
  await machine.write('/srv/out/gate', gate, '755');
  await machine.sh('git config --file ~gitolite3/.gitconfig uploadpack.packObjectsHook /srv/out/gate');
  const running = await machine.start('papply run');
  await until(() => machine.exists('/tmp/fetching'));
  await admin.acceptSelf('--replace');
  await machine.sh('rm ~gitolite3/.gitconfig; touch /tmp/accepted');
  expect((await running.ended()).output).toContain('is not accepted yet');
  const next = (await machine.papply('run --if-changed --json')).json;
  expect(next).toMatchObject({ error: null, nodesCommit: await listTip() });
  expect(await password()).toBe('first-1');
});

test('with GPG, admins and machines take only a list that a listed key has signed', async () => {
  await machine.sh(`make() { gpg --batch --passphrase '' "\${@:3}" --quick-gen-key $1@example.test ed25519 sign $2 2>&1; }
    make ann never; make bob never; make old 1d --faked-system-time 20200101T000000
    gpg --export ann@example.test old@example.test >/srv/out/admins.gpg
    install -m 755 <(echo '#!/bin/sh'; echo 'exec gpg --faked-system-time 20200101T010000 "$@"') /srv/out/gpg-then`);
  const keyring = '--gpg-keyring /srv/out/admins.gpg';
  const signAs = (name) => site.git(`git config user.signingKey ${name}@example.test; git config commit.gpgSign true`);
  await site.configure({ nodes: 'papply-nodes', branch: 'master', 'gpg-keyring': '/srv/out/admins.gpg' });
  await signAs('ann');
  await site.push('master', code(WRITE, { pw: await admin.encrypt('own', 'first-1') }));
  expect((await errorOf()).message).toMatch(/node list on papply-nodes is refused.*unsigned/);
  await admin.nodes(`group db db1 --yes --trust ${await listTip()}`);
  await admin.nodes('group db db2 --yes');
  expect(await errorOf()).toBeNull();
  expect(await password()).toBe('first-1');
  const update = await admin.try(`nodes update --from /srv/out ${keyring}`);
  expect(update).toContain('It has sent no facts');

  await signAs('bob');
  const signed = await listTip();
  expect(await admin.try(`nodes group db db3 --yes ${keyring}`)).toMatch(/Nothing was pushed.*unknown key.*exit 1/s);
  expect(await listTip()).toBe(signed);
  await admin.nodes('group db db3 --yes');
  expect((await errorOf()).message).toMatch(/node list on papply-nodes is refused.*unknown key/);
  expect(await password()).toBe('first-1');

  await site.git(`git clone -q -b papply-nodes ${ORIGIN} /srv/out/list; cd /srv/out/list
    git -c gpg.program=/srv/out/gpg-then commit -q --allow-empty -Sold@example.test -m Old; git push -q`);
  expect((await errorOf('fetch')).message).toMatch(/is refused.*signed by a key that has expired/);
});
