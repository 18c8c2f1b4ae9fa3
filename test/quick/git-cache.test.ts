import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

const big = (text) => ({ ...says(text), noise: randomBytes(1_200_000).toString('base64') });
const fetch = async (machine, args = '') => (await machine.papply(`fetch --json ${args}`)).json;
const caches = ({ state }) => readdirSync(`${state}/git`).map((name) => `${state}/git/${name}`);
const packs = (machine) => readdirSync(`${caches(machine)[0]}/objects/pack`).filter((name) => name.endsWith('.pack'));
const git = (machine, dir, ...args) =>
  execFileSync('git', ['--git-dir', dir, ...args], { env: machine.env, encoding: 'utf8' });
/** Those of `commits` that any cache still has. */
function cached(machine, commits) {
  const objects = caches(machine).map((dir) => git(machine, dir, 'cat-file', '--batch-check', '--batch-all-objects'));
  return commits.filter((commit) => objects.join().includes(commit));
}
function forcePush(machine, branch, files) {
  machine.git(['update-ref', '-d', `refs/heads/${branch}`]);
  return machine.push(branch, files);
}

test('ordinary pushes cause no repack; force-pushed history, deleted tags and commits fetched by id go', async () => {
  const machine = new QuickMachine();
  const files = big('first');
  const first = machine.push('master', files);
  await fetch(machine);
  const [firstPack] = packs(machine);
  machine.push('master', { ...files, ...says('second') });
  await fetch(machine);
  expect(packs(machine)).toContain(firstPack);

  const tagged = machine.push('aside', big('tagged'));
  machine.git(['tag', 'release', tagged]);
  await fetch(machine, '--ref release');
  const byId = forcePush(machine, 'aside', big('by id'));
  await fetch(machine, `--ref ${byId}`);
  expect(cached(machine, [first, tagged, byId])).toHaveLength(3);

  machine.git(['tag', '-d', 'release']);
  const last = forcePush(machine, 'master', says('last'));
  await fetch(machine);
  await fetch(machine);
  expect(cached(machine, [first, tagged, byId, last])).toEqual([last]);
  expect(machine.read(`${caches(machine)[0]}/shallow`)).toBe(`${last}\n`);
});

test('a cache takes only the commits that are asked for, until a short name needs the history', async () => {
  const machine = new QuickMachine();
  const files = big('same');
  const push = (branch, step) => machine.push(branch, { ...files, step });
  const [oldest, tagged, before] = ['1', '2', '3'].map((step) => push('master', step));
  machine.git(['tag', 'v1', tagged]);
  machine.git(['branch', 'topic', oldest]);
  const topic = push('topic', 'topic');
  const tip = push('master', '4');
  const old = [oldest, tagged, before, topic];
  await fetch(machine);
  expect(cached(machine, [...old, tip])).toEqual([tip]);

  // The merged branch began before the cache did.
  const identity = ['-c', 'user.name=A', '-c', 'user.email=a@example.test'];
  const merge = machine.git([...identity, 'commit-tree', '-m', 'Merge', '-p', tip, '-p', topic, 'topic^{tree}']);
  machine.git(['update-ref', 'refs/heads/master', merge]);
  expect((await fetch(machine)).commit).toBe(merge);
  expect((await fetch(machine, '--ref v1')).commit).toBe(tagged);
  // As a fetch leaves it that is killed after its pack has come, and before the commit is listed as shallow.
  const [cache] = caches(machine);
  const listed = machine.read(`${cache}/shallow`);
  git(machine, cache, '-c', 'fetch.unpackLimit=1', 'fetch', '-q', '--depth=1', machine.repo, topic);
  for (const name of ['shallow', 'shallow.lock']) machine.write(`${cache}/${name}`, listed);
  expect((await fetch(machine, `--ref ${topic}`)).commit).toBe(topic);
  expect(machine.read(`${cache}/shallow`)).toContain(topic);
  expect(cached(machine, old)).toEqual([tagged, topic]);
  // The big file came once, and was not taken for waste.
  const sizes = packs(machine).map((name) => statSync(`${cache}/objects/pack/${name}`).size);
  expect(sizes.filter((size) => size > 2000)).toHaveLength(1);
  expect(sizes.length).toBeGreaterThan(3);

  // Only the history can show that a short name fits no other commit.
  expect((await fetch(machine, `--ref ${tagged.slice(0, 7)}`)).commit).toBe(tagged);
  expect(cached(machine, old)).toEqual(old);
  const later = [push('master', '5'), push('master', '6')];
  await fetch(machine);
  expect(cached(machine, later)).toEqual(later);
});

test('a pinned commit that is damaged in the cache is fetched again, but the cache stays while git is down', async () => {
  const machine = new QuickMachine();
  const commit = machine.push('master', big('pinned'));
  await machine.papply(`pin ${commit}`);
  const pack = `${caches(machine)[0]}/objects/pack/${packs(machine)[0]}`;
  const bytes = readFileSync(pack);
  machine.remove(pack);
  machine.write(pack, bytes.fill(0, 5000, 6000));

  machine.stopGit();
  expect((await fetch(machine)).error.stage).toBe('release');
  expect(machine.exists(pack)).toBe(true);
  machine.startGit();
  expect((await fetch(machine)).commit).toBe(commit);
});

test('a short name that fits the commits of two releases is refused', async () => {
  const machine = new QuickMachine();
  const first = machine.push('master', says('one'));
  const another = 'commit refs/heads/master\ncommitter A <a@example.test> 1 +0000\ndata 0\n';
  machine.git(['fast-import', '--quiet'], `${another}from ${first}\n${another.repeat(1500)}`);
  const commits = machine.git(['rev-list', 'master']).split('\n').sort();
  const at = commits.findIndex((commit, index) => commits[index + 1].startsWith(commit.slice(0, 4)));
  for (const commit of commits.slice(at, at + 2)) await machine.run(`--ref ${commit}`);
  expect((await fetch(machine, `--offline --ref ${commits[at].slice(0, 4)}`)).error.hint).toBe(
    'Give more digits of the commit.',
  );
});

test("a submodule's cache keeps the commits of the releases, and no others", async () => {
  const machine = new QuickMachine();
  const module = new QuickMachine();
  const commits = [];
  for (const round of ['0', '1', '2']) {
    commits.push(forcePush(module, 'master', big(round)));
    const blob = machine.git(['hash-object', '-w', '--stdin'], `[submodule "m"]\npath = m\nurl = ${module.repo}\n`);
    const base = machine.git(['ls-tree', machine.push('master', says(round))]);
    const tree = machine.git(
      ['mktree'],
      `${base}\n100644 blob ${blob}\t.gitmodules\n160000 commit ${commits.at(-1)}\tm\n`,
    );
    const commit = machine.git([
      '-c',
      'user.name=A',
      '-c',
      'user.email=a@example.test',
      'commit-tree',
      '-m',
      round,
      tree,
    ]);
    machine.git(['update-ref', 'refs/heads/master', commit]);
    expect((await fetch(machine)).commit).toBe(commit);
  }
  expect(cached(machine, commits)).toEqual(commits.slice(1));
});

test('a signed tag that was applied outlives its move and its deletion, and is in the way of no other', async () => {
  const machine = new QuickMachine();
  const key = join(machine.home, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  machine.write('signers', `a@example.test ${machine.read('key.pub')}`);
  machine.configure({ branch: 'master', 'allowed-signers': join(machine.home, 'signers') });
  const signer = ['user.name=A', 'user.email=a@example.test', 'gpg.format=ssh', `user.signingKey=${key}`];
  const sign = (name, commit) =>
    machine.git([...signer.flatMap((each) => ['-c', each]), 'tag', '-sm', name, name, commit]);

  const signed = machine.push('master', says('signed'));
  sign('release', signed);
  expect(await machine.run('--ref release')).toMatchObject({ exitCode: 0, commit: signed });
  await machine.papply('pin --current');
  machine.remove(`${machine.state}/git`);
  expect((await fetch(machine)).commit).toBe(signed);
  await machine.papply('unpin');

  const unsigned = forcePush(machine, 'master', big('unsigned'));
  machine.git(['tag', '-f', 'release', unsigned]);
  expect((await machine.run('--ref release')).error.stage).toBe('verify');
  machine.stopGit();
  expect(await machine.run()).toMatchObject({ fallback: true, commit: signed });
  machine.startGit();

  machine.git(['tag', '-d', 'release']);
  const next = forcePush(machine, 'master', says('next'));
  sign('release/2', next);
  expect(await machine.run('--ref release/2')).toMatchObject({ exitCode: 0, commit: next });
  expect(cached(machine, [signed, unsigned])).toEqual([signed]);

  machine.stopGit();
  expect(await machine.run('--offline --ref release')).toMatchObject({ exitCode: 0, commit: signed });
  await machine.papply(`pin ${signed}`);
  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: signed, fallback: false });
});

test('what a power loss left in the cache, and a killed run beside the lock of the agent, is swept', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('one'));
  await machine.run();
  const agentLock = JSON.parse(machine.read(`${machine.state}/cache/puppet-paths.json`)).paths
    .agent_catalog_run_lockfile;
  const pack = `${caches(machine)[0]}/objects/pack`;
  const debris = [
    `${pack}/${packs(machine)[0].replace(/pack$/, 'keep')}`,
    `${pack}/tmp_pack_x`,
    `${pack}/../../papply-former-tips.1.tmp`,
    `${agentLock}.1.tmp`,
  ];
  const foreign = join(agentLock, '../other.1.tmp');
  for (const file of [...debris, foreign]) machine.write(file, '');
  machine.reboot();
  await machine.run();
  expect([...debris, foreign].filter((file) => machine.exists(file))).toEqual([foreign]);
});

test('a long name works as far as a file can bear it, and beyond that is refused with a cure', async () => {
  const machine = new QuickMachine();
  const commit = machine.push('master', says('one'));
  const [longest, nested, overlong] = ['a'.repeat(250), `${'b'.repeat(200)}/${'b'.repeat(200)}`, 'c'.repeat(251)];
  const refs = [`heads/${longest}`, `heads/${nested}`, `heads/${overlong}`, `tags/${overlong}`];
  machine.write(`${machine.repo}/packed-refs`, refs.map((ref) => `${commit} refs/${ref}\n`).join(''));

  expect(await machine.run(`--branch ${longest}`)).toMatchObject({ exitCode: 0, environment: longest });
  const refused = await machine.papply(`run --branch ${nested}`);
  expect(refused.stderr).toMatch(/has 401 characters[\s\S]*under "environments"/);
  expect(refused.stderr).not.toMatch(/ENAMETOOLONG|could not write a report/);
  expect((await fetch(machine, `--branch ${overlong}`)).error.hint).toBe('Give the branch a shorter name.');
  expect((await fetch(machine, `--ref ${overlong}`)).error.hint).toBe('Give the tag a shorter name.');
  const aside = machine.push('aside', says('aside'));
  expect((await fetch(machine, `--ref ${aside.slice(0, 8)}`)).commit).toBe(aside);
});
