// How a machine gets and keeps the node list.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIST, QuickList } from '../../support/node-list.js';
import { QuickMachine, says } from '../../support/quick.js';

const KEY = '.config/papply/key';

async function site(settings = {}, initEnv?) {
  const machine = new QuickMachine({ branch: 'master', nodes: LIST, ...settings });
  const list = new QuickList(machine);
  Object.assign(machine.env, initEnv?.(machine));
  await list.nodes('init --group own=node* --group db=db*');
  const pushSecret = async (text, group = 'own') =>
    machine.push('master', says('', { secret: await list.encrypt(group, text) }));
  const acceptSelf = async (flags = '') =>
    list.nodes(`accept node1 --key ${(await machine.papply('nodes key --json')).json.key} ${flags}`.trim());
  return { machine, list, pushSecret, acceptSelf };
}

test('a new machine makes its key, waits without blaming the commit, and recovers once it is accepted', async () => {
  const store = 'out/store';
  const { machine, list, pushSecret } = await site();
  machine.write(`${store}/.keep`, '');
  machine.configure({ branch: 'master', nodes: LIST, 'check-in': join(machine.home, store) });
  await pushSecret('s3cret');
  expect((await machine.papply('fetch')).code).toBe(0);
  expect(machine.exists(KEY)).toBe(false);

  const first = await machine.papply('run --json');
  const { fingerprint } = (await machine.papply('nodes key --json')).json;
  expect(first.stderr).toContain(`Its fingerprint is ${fingerprint}`);
  expect(first.json).toMatchObject({
    nodesCommit: list.tip,
    error: {
      kind: 'node-list',
      message: expect.stringContaining('The secret pw cannot be decrypted: node1 is not accepted yet'),
      hint: expect.stringContaining(`nodes accept node1 --from ${join(machine.home, store)}`),
    },
  });
  expect(statSync(join(machine.home, KEY)).mode & 0o777).toBe(0o600);
  expect((await machine.status()).evidence.failedOn).toEqual([]);
  expect((await list.nodes(`list --from ${store}`)).nodes).toMatchObject([
    { certname: 'node1', state: 'waiting', groups: [], gains: ['own'], fingerprint },
  ]);

  await list.nodes(`accept node1 --from ${store}`);
  expect([(await machine.run('--if-changed')).outcome, machine.motd]).toEqual(['changed', 's3cret']);

  // Only its own part of the list ends a skip.
  await list.accept('db1');
  expect((await machine.run('--if-changed')).outcome).toBe('skipped');
  await list.nodes('group db db* node*');
  expect((await machine.run('--if-changed')).outcome).toBe('unchanged');
});

test('each way of not being accepted has its own next step', async () => {
  const { machine, list, pushSecret, acceptSelf } = await site({ fallback: false });
  await acceptSelf();
  await pushSecret('s3cret');
  const errorOf = async (flags?) => {
    const { kind, message, hint } = (await machine.run(flags)).error;
    expect([kind, message.split(':')[0]]).toEqual(['node-list', 'The secret pw cannot be decrypted']);
    return `${message}\n${hint}`;
  };
  expect(await errorOf('--certname node2')).toMatch(/node2 has the key of node1.*clone.*nodes rename node1 node2/s);

  const key = machine.read(KEY);
  machine.remove(KEY);
  expect(await errorOf()).toMatch(/accepted with a different key.*nodes accept node1 --replace --hosts FILE/s);
  machine.write(KEY, key.slice(0, -9));
  expect(await errorOf()).toMatch(/does not contain exactly one complete age key/);
  expect(machine.read(KEY)).toBe(key.slice(0, -9));

  machine.write(KEY, `\ufeff${key.replaceAll('\n', '\r\n')}`);
  expect((await machine.run()).outcome).toBe('changed');
  const copy = 'groups/own/node1.age';
  list.editByHand({ [copy]: 'junk' });
  expect(await errorOf()).toMatch(/is damaged in groups\/own.*nodes rekey/s);
  await list.nodes('rekey');
  expect((await machine.run()).outcome).toBe('unchanged');
  await list.nodes('remove node1');
  expect(await errorOf()).toMatch(/has a key that was removed/);

  await list.nodes('pool workers worker-* --group own --key-file pool.key');
  expect(await errorOf('--key-file pool.key')).toMatch(/pool that is for worker-\*/);
  await pushSecret('newer');
  expect([(await machine.run('--key-file pool.key --certname worker-7')).outcome, machine.motd]).toEqual([
    'changed',
    'newer',
  ]);
});

test('the list is no environment; with none a run fails, and with a bad one the last good one serves the fallback', async () => {
  const { machine, list, pushSecret, acceptSelf } = await site();
  await acceptSelf();
  const good = await pushSecret('first');
  for (const args of [`run --branch ${LIST}`, 'run --environment papply_nodes', `pin ${LIST}`])
    expect((await machine.papply(args)).stderr, args).toContain('holds the node list, and no code');
  expect((await machine.run('--nodes papply-node')).error).toMatchObject({
    kind: 'node-list',
    hint: expect.stringContaining(`Did you mean "${LIST}"?`),
  });
  expect(machine.motd).toBeUndefined();
  const { nodesCommit } = await machine.run();

  await pushSecret('second');
  const fallsBack = async (message) => {
    machine.remove('out/motd');
    expect(await machine.run()).toMatchObject({
      fallback: true,
      commit: good,
      nodesCommit,
      error: { message: expect.stringMatching(message) },
    });
    expect(machine.motd).toBe('first');
  };
  list.editByHand({ 'policy.yaml': 'admins: [' });
  await fallsBack(/node list on papply-nodes is damaged at \w+: policy.yaml, line 1/);
  machine.git(['branch', '-D', LIST]);
  await fallsBack(/there is no branch "papply-nodes"/);
  expect((await machine.status()).evidence.failedOn).toEqual([]);

  // Either the cache or the machine's own note of the list is enough.
  machine.stopGit();
  machine.remove(`${machine.state}/node-lists`);
  await fallsBack(/puppet\.git/);
  machine.remove(`${machine.state}/git`);
  await fallsBack(/puppet\.git/);
});

test('a run that skips still brings the exports back into an emptied cache', async () => {
  const machine = new QuickMachine({ branch: 'master', nodes: LIST });
  const list = new QuickList(machine);
  await list.nodes('init');
  const tip = list.editByHand({ 'exports.json': '{"facts":[],"resources":[]}' });
  machine.push('master', says('one'));
  await machine.run();
  machine.remove(`${machine.state}/git`);
  expect((await machine.run('--if-changed')).outcome).toBe('skipped');
  const refs = execFileSync('sh', ['-c', 'git --git-dir git/*.git show-ref'], { cwd: machine.state, encoding: 'utf8' });
  expect(refs).toContain(tip);
});

test("an automatic rollback opens the older commit's value, under a classifier and across a rotation", async () => {
  const { machine, list, pushSecret, acceptSelf } = await site();
  machine.write('classify', '#!/bin/sh\necho "environment: master"\n');
  const checks = { 'auto-rollback': true, 'health-check': [`grep -q good ${machine.home}/out/motd`], 'health-wait': 0 };
  machine.configure({ enc: join(machine.home, 'classify'), nodes: LIST, ...checks });
  await acceptSelf();
  const good = await pushSecret('good');
  expect(await machine.run()).toMatchObject({ outcome: 'changed', branchFrom: 'enc' });
  await list.nodes('rekey own');
  await pushSecret('bad');
  expect([(await machine.run()).rolledBack?.to, machine.motd]).toEqual([good, 'good']);
});

test('a first-boot text carries the login only for a site whose check-ins are signed', async () => {
  const machine = new QuickMachine({ 'check-in': 'https://ops.example.test/check-ins/' });
  machine.write('login', "fleet:it's\r\n");
  const snippet = (flags) => machine.papply(`snippet cloud-init --program /usr/bin/papply ${flags}`);
  expect((await snippet('--check-in-login login')).stderr).toContain('needs the settings nodes and check-in');
  expect((await snippet(`--nodes ${LIST} --check-in-token-file login`)).stdout).not.toContain('fleet:');
  const { stdout } = await snippet(`--nodes ${LIST} --check-in-token-file login --check-in-login login`);
  expect(stdout).toContain(`'fleet:it'\\''s' >/etc/papply/check-in-login`);
  expect(stdout.match(/--check-in-token-file=\S+/g)).toEqual(['--check-in-token-file=/etc/papply/check-in-login']);
});

test('a machine that has only a folder takes the list as that last pulled it', async () => {
  const { machine, pushSecret, acceptSelf } = await site();
  await pushSecret('s3cret');
  const git = (...args) => execFileSync('git', args, { cwd: machine.home, env: machine.env });
  git('clone', '-q', 'puppet.git', 'code');
  machine.configure({ repo: undefined, dir: join(machine.home, 'code'), nodes: LIST });
  expect((await machine.run()).error.message).toContain('is not accepted yet');
  await acceptSelf();
  git('-C', 'code', 'pull', '-q');
  expect([(await machine.run()).outcome, machine.motd]).toEqual(['changed', 's3cret']);
});

test('required signatures cover the list, and an admin does not sign on top of a stranger', async () => {
  const signWith = (machine, name) => {
    const key = join(machine.home, name);
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    machine.write(`${name}.gitconfig`, `[commit]\ngpgSign = true\n[gpg]\nformat = ssh\n[user]\nsigningKey = ${key}\n`);
    return { GIT_CONFIG_GLOBAL: `${key}.gitconfig` };
  };
  const { machine, list, pushSecret, acceptSelf } = await site({}, (each) => signWith(each, 'admin'));
  const signers = join(machine.home, 'signers');
  machine.write(signers, `* ${machine.read('admin.pub')}`);
  machine.configure({ branch: 'master', nodes: LIST, 'allowed-signers': signers });
  await acceptSelf();
  const accepted = list.tip;
  const tree = `${await pushSecret('s3cret')}^{tree}`;
  machine.git([
    'update-ref',
    'refs/heads/master',
    machine.git(['-c', 'user.name=A', '-c', 'user.email=a@example.test', 'commit-tree', '-S', '-m', 'Sign', tree]),
  ]);
  await list.accept('db1');
  expect((await machine.run()).outcome).toBe('changed');
  const refusal = async () => (await machine.run()).error?.message;

  const signed = list.tip;
  machine.git(['update-ref', `refs/heads/${LIST}`, accepted]);
  expect(await refusal()).toMatch(/node list on papply-nodes is refused. papply-nodes was moved back/);
  machine.git(['update-ref', `refs/heads/${LIST}`, signed]);
  expect((await list.try('group x x --yes', { GIT_CONFIG_GLOBAL: '/dev/null' })).stderr).toMatch(
    /is signed, and your git does not sign/,
  );
  expect((await list.try('group x x --yes', signWith(machine, 'stranger'))).stderr).toMatch(
    /has no signature that your git trusts/,
  );

  const unsigned = list.editByHand({ note: 'x' }, ['--no-gpg-sign']);
  expect(await refusal()).toMatch(/node list on papply-nodes is refused. Commit \w+ is unsigned/);
  expect((await list.try('group x x --yes')).stderr).toMatch(/was signed, and now has no signature/);
  const set = await machine.papply(`secret set pw --group db --file a.yaml --repo ${machine.repo}`);
  expect(set.stderr).toMatch(/was signed, and now has no signature/);
  machine.remove(`${machine.state}/seen-node-lists`);
  expect((await list.try('group x x --yes')).stderr).toMatch(/your signature would vouch for it/);
  expect((await list.try(`list --allowed-signers ${signers}`)).stderr).toMatch(/is refused/);
  expect(list.tip).toBe(unsigned);
  await list.nodes(`group x x --allowed-signers ${signers} --trust ${unsigned.slice(0, 7)}`);
  expect(await refusal()).toBeUndefined();
});
