// What admins do to the node list.
import { expect, test } from 'vitest';
import { decrypt } from '../../../src/node-list/age.js';
import { PATHS } from '../../../src/node-list/list.js';
import { fingerprintOf, signJson } from '../../../src/node-list/signing.js';
import { parseValue } from '../../../src/node-list/value.js';
import { checkInOf } from '../../support/check-ins.js';
import { LIST, QuickList } from '../../support/node-list.js';
import { QuickMachine } from '../../support/quick.js';

async function site() {
  const machine = new QuickMachine();
  const list = new QuickList(machine);
  await list.nodes('init --admin first --group db=db* --group all=*');
  /** `label` says whose key signs. With null, none does. */
  const checkIn = async (certname, label: string | null = certname) => {
    const text = JSON.stringify(checkInOf(certname, { age: 0 }));
    machine.write(`store/${certname}.json`, label ? await signJson(text, (await list.keysOf(label)).identity) : text);
  };
  const states = async () =>
    Object.fromEntries(
      (await list.nodes('list --from store')).nodes.map(({ certname, state, problem }) => [
        certname,
        problem?.kind ?? state,
      ]),
    );
  const refusal = async (args) => {
    const tip = list.tip;
    const { code, stderr } = await list.try(`${args} --yes`);
    expect([code > 0, list.tip], args).toEqual([true, tip]);
    return stderr;
  };
  /** Whether a key opens a value, given every copy of the group's keys that git has ever had. */
  const opens = async (label, value) => {
    const { identity } = await list.keysOf(label);
    const objects = machine.git(['rev-list', '--objects', '--all']);
    const [copies, olders] = [objects.match(/^\w+(?= .*\.age$)/gm), objects.match(/^\w+(?= .*\/older$)/gm) ?? []];
    const opened = async (key, file) =>
      (await decrypt(key, file).catch(() => undefined))?.toString().trim().split('\n');
    const keys = [];
    for (const id of copies) {
      keys.push(...((await opened(identity, list.blob(id))) ?? []));
    }
    for (const id of olders) for (const key of [...keys]) keys.push(...((await opened(key, list.blob(id))) ?? []));
    for (const key of keys) if (await opened(key, parseValue(value).file)) return true;
    return false;
  };
  return { machine, list, checkIn, states, refusal, opens };
}

test('accept shows the key and the groups, asks, and makes one commit; only accept grants', async () => {
  const { machine, list, checkIn, states, refusal, opens } = await site();
  await Promise.all([checkIn('db1'), checkIn('db2'), checkIn('web1'), checkIn('old', null)]);
  expect(await states()).toEqual({ db1: 'waiting', db2: 'waiting', web1: 'waiting', old: 'unsigned' });
  const before = list.tip;
  const unasked = await list.try('accept db1 --from store');
  expect(unasked.stdout).toBe(`Add db1: gains db, all\n  ${fingerprintOf((await list.keysOf('db1')).key)}\n`);
  expect([unasked.code, list.tip]).toEqual([64, before]);

  await list.nodes('accept DB1 web1 --from store');
  expect(machine.git(['rev-parse', `${LIST}^`])).toBe(before);
  const secret = await list.encrypt('db', 's3cret');
  expect(await Promise.all(['db1', 'db2', 'web1'].map((name) => opens(name, secret)))).toEqual([true, false, false]);
  expect((await list.nodes('accept db1 --from store')).commit).toBeNull();
  expect(await refusal('accept db2 db3 --from store')).toMatch(/No machine called db3 has offered a key/);
  expect(await refusal('accept db2 --from store --fingerprint SHA256:other')).toMatch(
    /does not offer the key SHA256:other/,
  );
  expect(await refusal('accept old --from store')).toMatch(/no valid signature/);
  expect(await refusal('init')).toMatch(/has a node list already/);
  expect((await list.nodes('accept --all --from store')).changes).toMatchObject([{ name: 'db2', change: 'added' }]);
});

test('a clone, a rename, a reinstall and a theft', async () => {
  const { list, checkIn, states, refusal, opens } = await site();
  await list.accept('db1');
  await Promise.all([checkIn('db1'), checkIn('db2', 'db1'), checkIn('db3', 'image'), checkIn('db4', 'image')]);
  expect(await states()).toEqual({ db1: 'accepted', db2: 'shared-key', db3: 'shared-key', db4: 'shared-key' });
  expect(await refusal('accept db2 --from store')).toMatch(/has the key of db1/);
  expect((await list.nodes('accept --all --from store')).commit).toBeNull();

  const withImage = `accept db3 --from store --fingerprint ${fingerprintOf((await list.keysOf('image')).key)}`;
  expect(await refusal(withImage)).toMatch(/has the key of db4.*nodes remove db4 --from STORE/s);
  await list.nodes('remove db4 --from store');

  expect((await list.nodes('rename db1 db2')).rotated).toEqual([]);
  expect(await states()).toEqual({ db2: 'accepted', db3: 'waiting' });
  expect(await refusal('remove db1')).toMatch(/db1 is not on the node list, but db2 is/);
  await list.nodes(withImage);

  const old = await list.encrypt('db', 'old');
  await checkIn('db2', 'reinstalled');
  expect(await refusal('accept db2 --from store')).toMatch(/nodes accept db2 --replace/);
  expect((await list.nodes('accept db2 --from store --replace')).rotated.sort()).toEqual(['all', 'db']);
  const newer = await list.encrypt('db', 'newer');
  expect([await opens('db1', newer), await opens('reinstalled', newer), await opens('reinstalled', old)]).toEqual([
    false,
    true,
    true,
  ]);
  await checkIn('db2', 'db1');
  expect(await refusal('accept db2 --from store --replace')).toMatch(/key that was removed/);

  expect(await refusal('remove db22')).toMatch(/db22 is not on the node list.\nDid you mean "db2"/);
  await list.nodes('remove db2');
  expect(await opens('reinstalled', await list.encrypt('db', 'newest'))).toBe(false);
  await checkIn('db2', 'reinstalled');
  expect(await states()).not.toHaveProperty('db2');
  expect(await refusal('accept db2 --from store')).toMatch(/was removed/);
  // The thief can make a new key, too.
  await checkIn('db2', 'thief');
  expect((await list.nodes('accept --all --from store')).commit).toBeNull();

  await checkIn('db2', 'reinstalled');
  await list.nodes(`accept db2 --from store --fingerprint ${fingerprintOf((await list.keysOf('reinstalled')).key)}`);
  expect((await states()).db2).toBe('accepted');
});

test('groups, pools and admins: whoever loses a group opens no later value, and comments stay', async () => {
  const { machine, list, checkIn, states, refusal, opens } = await site();
  await Promise.all([list.keysOf('second'), list.accept('db1')]);
  list.editByHand({
    'policy.yaml': `\ufeff${(await list.read()).policyText.replace('groups:', '# Ask first.\ngroups:').replaceAll('\n', '\r\n')}`,
  });
  expect(await refusal('group db db* --identity keys/second')).toMatch(/is not an admin's. The admins are: first/);
  const { ownKey } = (await list.try('admin --identity keys/second --json')).json;
  await list.nodes(`admin second ${ownKey}`);
  expect(await refusal('admin first --remove')).toMatch(/cannot remove yourself/);
  expect(await refusal(`admin third ${(await list.keysOf('second')).identity}`)).not.toMatch(/AGE-SECRET-KEY/);

  await list.nodes('pool workers worker-[0-9]* --group db --key-file keys/pool --identity keys/second');
  await Promise.all([checkIn('worker-1', 'pool'), checkIn('other', 'pool')]);
  expect(await states()).toEqual({ db1: 'accepted', 'worker-1': 'accepted', other: 'shared-key' });
  const readers = async () => {
    const value = await list.encrypt('db', 'x');
    const labels = ['db1', 'second', 'pool', 'pool2'];
    const can = await Promise.all(labels.map((label) => opens(label, value)));
    return labels.filter((_, index) => can[index]);
  };
  expect(await readers()).toEqual(['db1', 'second', 'pool']);
  expect((await list.nodes('group db pg*')).rotated).toEqual(['db']);
  expect(await refusal('pool workers --key-file keys/pool2')).toMatch(/add --replace/);
  await list.nodes('pool workers --key-file keys/pool2 --replace');
  await list.nodes('admin second --remove');
  expect(await readers()).toEqual(['pool2']);
  expect(await states()).toEqual({ db1: 'accepted' });

  await list.nodes('group db --remove');
  const { groups, policyText } = await list.read();
  expect([...groups.get('db').readers]).toEqual(['admins/first']);
  expect(policyText).toContain('# Ask first.\ngroups:');
  expect(machine.git(['show', `${LIST}:${PATHS.publicKeys('db')}`]).split('\n')).toHaveLength(5);
});

test('admins who work at once lose nothing, and no removed key gets a newer one', async () => {
  const { machine, list, opens } = await site();
  await list.accept('db0');
  const names = ['db1', 'db2', 'db3'];
  await Promise.all([
    list.nodes('remove db0'),
    list.nodes('group web web*'),
    ...names.map((name) => list.accept(name)),
  ]);
  const { nodes, groups } = await list.read();
  expect([[...nodes.keys()], [...groups.keys()]]).toEqual([names, ['all', 'db', 'web']]);
  const value = await list.encrypt('db', 'x');
  expect(await Promise.all(['db0', ...names].map((name) => opens(name, value)))).toEqual([false, true, true, true]);
  expect(machine.git(['rev-list', '--count', LIST])).toBe('7');
});

test('an edit by hand, a revert or a forced push leaves no lost key with a new value', async () => {
  const { machine, list, refusal, opens } = await site();
  const set = () => machine.papply(`secret set pw --group db --file a.yaml --repo ${machine.repo}`);
  const revert = () => {
    const commit = ['-c', 'user.name=A', '-c', 'user.email=a@example.test', 'commit-tree', '-m', 'Revert', '-p', LIST];
    machine.git(['update-ref', `refs/heads/${LIST}`, machine.git([...commit, `${LIST}^^{tree}`])]);
  };
  await list.accept('db1');
  revert();
  for (let count = 0; count < 5; count++) list.editByHand({ note: String(count) });
  expect((await set()).stderr).toMatch(/edited by hand.*papply nodes rekey/s);
  expect(await list.nodes('rekey')).toMatchObject({
    changes: [{ name: 'db1', change: 'removed' }],
    rotated: ['all', 'db'],
  });
  expect(await opens('db1', await list.encrypt('db', 'x'))).toBe(false);
  expect(machine.git(['show', `${LIST}:note`])).toBe('4');
  expect((await list.nodes('rekey')).commit).toBeNull();

  // The key that a revert took away comes back, and its number is not used again.
  await list.accept('db2');
  await list.nodes('remove db2');
  const third = await list.encrypt('db', 'x');
  revert();
  expect((await set()).stderr).toMatch(/edited by hand/);
  expect((await list.nodes('rekey')).changes).toMatchObject([{ name: 'db2', change: 'added' }]);
  expect([await opens('db2', third), (await list.read()).groups.get('db').publicKeys.length]).toEqual([true, 3]);

  list.editByHand({ 'nodes/db2.json': JSON.stringify({ key: (await list.keysOf('swapped')).key }) });
  expect((await list.nodes('group web web*')).changes).toContainEqual(expect.objectContaining({ change: 'new-key' }));
  expect(await opens('db2', await list.encrypt('db', 'x'))).toBe(false);

  const before = list.tip;
  machine.git(['branch', 'lost', (await list.accept('db3')).commit]);
  machine.git(['update-ref', `refs/heads/${LIST}`, before]);
  expect((await set()).stderr).toMatch(/has lost the commit/);
  expect(await refusal('group x x')).toMatch(/has lost the commit/);
  await list.nodes(`rekey db --trust ${before}`);
  expect(await opens('db3', await list.encrypt('db', 'x'))).toBe(false);
  expect((await set()).stderr).toMatch(/value of pw is empty/);
});

test('a refused push, a damaged list and one past its limits each say so', async () => {
  const { machine, list, refusal } = await site();
  const { policyText } = await list.read();
  expect(await refusal('group Db db*')).toMatch(/cannot be the name of a group/);
  expect(await refusal('group db ../*')).toMatch(/is not a pattern/);
  expect(await refusal('group db db[01-20]')).toMatch(/is not a pattern.*one character/s);
  machine.write('puppet.git/hooks/pre-receive', '#!/bin/sh\necho protected >&2; exit 1');
  expect(await refusal('group x x')).toMatch(/The push to papply-nodes failed.*protected/s);
  machine.remove('puppet.git/hooks');

  for (const [files, message] of [
    [{ 'nodes/db1.json': '<<<<<<< HEAD' }, /nodes\/db1.json is not in papply's format/],
    [{ 'nodes/db1.json': null, 'policy.yaml': null }, /it has no policy.yaml/],
    [{ 'policy.yaml': policyText, large: 'x'.repeat(5_000_000) }, /has 4,883 kB in large, and the limit is 4,096/],
  ]) {
    list.editByHand(files);
    expect((await list.try('list')).stderr).toMatch(message);
  }
});
