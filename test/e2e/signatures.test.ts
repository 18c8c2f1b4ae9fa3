import { beforeAll, expect, test } from 'vitest';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();
const fetch = async (args = '') => (await machine.papply(`fetch --json ${args}`)).json;
const bySsh = (key) => ({
  before: `git config gpg.format ssh; git config user.signingKey /srv/keys/${key}`,
  commitArgs: '-S',
});
const byGpg = (key) => ({
  before: `export GNUPGHOME=/srv/keys/gpg; git config gpg.format openpgp; git config user.signingKey ${key}@example.test`,
  commitArgs: '-S',
});
const SIGNERS = { 'allowed-signers': '/srv/keys/allowed' };

beforeAll(() =>
  machine.sh(`install -d -m 700 /srv/keys/gpg; cd /srv/keys; export GNUPGHOME=/srv/keys/gpg
    for name in listed stranger; do
      ssh-keygen -q -t ed25519 -N '' -f $name
      gpg --batch --passphrase '' --quick-gen-key $name@example.test ed25519 sign never
    done >/dev/null 2>&1
    echo "admin@example.test $(cat listed.pub)" > allowed
    gpg --armor --export listed@example.test > keyring.asc
    gpg --export stranger@example.test | GNUPGHOME= gpg --import >/dev/null 2>&1`),
);

test('an unsigned commit runs none of its code, and the signed one before it stays in force', async () => {
  await site.configure({ ...SIGNERS, enc: 'enc' });
  const signed = await site.push('master', { ...motd('signed'), enc: '#!/bin/sh\necho {}' }, bySsh('listed'));
  expect((await machine.papply('run')).code).toBe(0);

  await site.push('master', {
    ...motd('unsigned'),
    enc: '#!/bin/sh\ntouch /srv/out/enc; echo {}',
    Puppetfile: "File.write('/srv/out/puppetfile', '')\nmod 'a', git: 'gitlab:a.git'",
    'modules/m/lib/facter/f.rb': "File.write('/srv/out/fact', '')",
  });
  const { json } = await machine.papply('run --json');
  expect(json).toMatchObject({
    exitCode: 1,
    fallback: true,
    commit: signed,
    error: { stage: 'verify', message: expect.stringContaining('is unsigned') },
  });
  expect((await fetch('--offline')).error.stage).toBe('verify');
  expect((await machine.papply('plan --json')).json.error.stage).toBe('verify');
  expect(await machine.sh('ls /srv/out')).toBe('motd');
});

test('the fallback needs a signature too', async () => {
  await site.push('master', motd('unsigned'));
  await machine.papply('run');
  await machine.sh('rm /srv/out/motd');
  await Promise.all([site.configure(SIGNERS), site.stopGit()]);
  const { json, stderr } = await machine.papply('run --json');
  expect(json.fallback).toBe(false);
  expect(stderr).toContain('is unsigned');
  expect(await machine.exists('/srv/out/motd')).toBe(false);
});

test("only listed keys count, SSH or GPG, and not those in root's own keyring", async () => {
  const gpg = '--gpg-keyring /srv/keys/keyring.asc';
  const ssh = '--allowed-signers /srv/keys/allowed';
  await site.push('master', motd('x'), bySsh('stranger'));
  expect((await fetch(ssh)).error.message).toMatch(/signed by an unknown key \(SHA256:/);
  await machine.sh(`cd /srv/keys; echo "# Admins"$'\\r'"a $(cat stranger.pub)" | iconv -t utf-16 >windows`);
  expect((await fetch('--allowed-signers /srv/keys/stranger.pub')).error.hint).toMatch(/stranger.pub:1: .*a name and/s);
  expect((await fetch('--allowed-signers /srv/keys/windows')).error).toBeFalsy();
  await site.push('master', motd('x'), byGpg('stranger'));
  expect((await fetch(gpg)).error.message).toMatch(/signed by an unknown key \([0-9A-F]{16}/);
  expect((await fetch(ssh)).error.message).toContain('unknown key');
  const commit = await site.push('master', motd('x'), byGpg('listed'));
  expect((await fetch(`${gpg} ${ssh}`)).commit).toBe(commit);
});

test('a signed tag vouches for its commit only when it is asked for, under its own name', async () => {
  await site.configure(SIGNERS);
  const commit = await site.push('master', motd('x'));
  await site.git(`${bySsh('listed').before}; git tag -s v1 -m One; git push -q origin v1 v1:refs/tags/v2`);
  expect((await fetch('--ref v1')).commit).toBe(commit);
  expect((await fetch('--ref v1 --offline')).commit).toBe(commit);
  expect((await fetch()).error.message).toContain('is unsigned');
  await machine.sh(`papply run --ref v1; papply pin ${commit}`);
  expect((await fetch()).commit).toBe(commit);
  expect((await fetch('--ref v2')).error.message).toContain('signed under another name');

  const unsigned = await site.push('master', motd('y'));
  await site.configure();
  await machine.sh(`papply pin ${unsigned}`);
  await site.configure(SIGNERS);
  expect((await fetch()).error).toMatchObject({ stage: 'verify', hint: expect.stringContaining('"papply unpin"') });
});

test('a Puppetfile module that names no commit gets a warning', async () => {
  await site.configure(SIGNERS);
  const commit = await site.push('master', { 'README.md': '' }, { repo: 'module' });
  const Puppetfile = `mod 'exact', git: 'gitlab:module.git', commit: '${commit}'\nmod 'loose', git: 'gitlab:module.git', branch: 'master'`;
  await site.push('master', { ...motd('x'), Puppetfile }, bySsh('listed'));
  expect((await machine.papply('fetch')).stderr).toMatch(/Warning: .* which name no commit: loose\.$/m);
});

test('a branch that is moved back takes no machine back, but a rollback and a pin do', async () => {
  await site.configure(SIGNERS);
  const oldest = await site.push('master', motd('oldest'), bySsh('listed'));
  const older = await site.push('master', motd('older'), bySsh('listed'));
  await machine.papply('run');
  const newer = await site.push('master', motd('newer'), bySsh('listed'));
  await machine.papply('run');
  expect(await machine.sh('ls /var/lib/papply/git/*/shallow')).toContain('shallow');

  // The machine has never seen the oldest one.
  await site.git(`git push -qf origin ${oldest}:master`);
  const { json } = await machine.papply('run --json');
  expect(json).toMatchObject({ exitCode: 1, commit: newer, error: { stage: 'verify', kind: 'moved-back' } });
  for (const args of ['--offline', `--ref ${oldest}`]) expect((await fetch(args)).error.kind, args).toBe('moved-back');
  expect((await machine.papply('rollback --json')).json).toMatchObject({ commit: older, rejected: { commit: newer } });
  await machine.sh(`papply pin ${oldest}`);
  expect((await fetch()).commit).toBe(oldest);

  // History may be rewritten, with a commit that is signed anew.
  await machine.sh('papply unpin');
  await site.git(`git reset -q --hard ${oldest}`);
  const rewritten = await site.push('master', motd('rewritten'), bySsh('listed'));
  expect((await fetch()).commit).toBe(rewritten);
});
