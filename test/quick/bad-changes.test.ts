import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

const readme = (text) => ({ 'README.md': text });
const published = (machine) => JSON.parse(machine.read(`${machine.state}/status.json`));

async function onGoodCommit(settings = {}, files = says('good')) {
  const machine = new QuickMachine({ branch: 'master', ...settings });
  const good = machine.push('master', files);
  await machine.run();
  return { machine, good };
}

test('a change that was rolled back stays out under later pushes, until one answers it', async () => {
  const { machine, good } = await onGoodCommit();
  const bad = machine.push('master', { ...says('bad'), ...readme('one') });
  await machine.run();
  const { stdout } = await machine.papply('rollback');
  const short = bad.slice(0, 7);
  expect(stdout).toContain(`until a commit reverts it, changes one of its files, or has "Fixes: ${short}"`);
  expect(stdout).toContain('reinstalled machine would still apply it, so revert it');

  // Neither its README nor another file answers it, and a lost ledger forgets nothing.
  machine.remove(`${machine.state}/applied.json`);
  const other = { ...says('bad'), ...readme('two'), 'data/common.yaml': 'a: 1' };
  const later = machine.push('master', other, 'Fixes: the README, see 1234567');
  const { json, stderr } = await machine.papply('run --json');
  expect(json).toMatchObject({ exitCode: 0, commit: good, wantedCommit: later, heldBack: 'rejected' });
  expect(stderr).toContain(`It includes ${short}, which was rejected by`);
  expect((await machine.papply('status')).stdout).toMatch(
    /changes manifests\/site.pp, or has "Fixes: \w+" in its message.\n +To lift it: papply lift/,
  );

  // The repository moves, and the good commit is still enforced.
  renameSync(machine.repo, `${machine.repo}.new`);
  machine.configure({ branch: 'master', repo: `${machine.repo}.new` });
  machine.write('out/motd', 'drifted');
  expect(await machine.run()).toMatchObject({ outcome: 'changed', commit: good, heldBack: 'rejected' });
  renameSync(`${machine.repo}.new`, machine.repo);
  machine.configure({ branch: 'master' });

  const named = machine.push('master', other, `Try again\n\nFixes: ${short} ("The bad one")`);
  expect(await machine.run()).toMatchObject({ commit: named, heldBack: null });
  expect(await machine.nagios()).toBe('OK');
});

test('rollback COMMIT takes a machine off a commit that lies under others, or fails', async () => {
  const { machine, good } = await onGoodCommit();
  // The machine never sees this one as a tip, and the next edits the same file.
  const bad = machine.push('master', says('bad'));
  const top = machine.push('master', says('bad, and more'));
  await machine.run();

  machine.stopGit();
  const unsure = await machine.papply(`rollback ${bad.slice(0, 7)}`);
  expect([unsure.code, machine.motd]).toEqual([1, 'bad, and more']);
  expect(unsure.stderr).toContain(`cannot tell whether ${top.slice(0, 7)} has its change`);
  machine.startGit();
  expect(await machine.run()).toMatchObject({ commit: good, heldBack: 'rejected', rolledBack: { from: top } });

  expect(await machine.run('--ignore-rejected')).toMatchObject({ commit: top });
  expect(published(machine).rejected).toEqual([]);
  const { code, json } = await machine.papply(`rollback ${bad} --json`);
  expect([code, json.rolledBack, machine.motd]).toEqual([0, expect.objectContaining({ from: top, to: good }), 'good']);
  machine.push('master', { ...says('bad, and more'), ...readme('one') });
  expect(await machine.run()).toMatchObject({ commit: good, heldBack: 'rejected' });

  // Once it is reverted, there is nothing to leave.
  const reverted = machine.push('master', says('other'), `Revert\n\nThis reverts commit ${bad}.`);
  await machine.run();
  expect((await machine.papply(`rollback ${bad} --json`)).json).toMatchObject({ outcome: 'skipped', commit: reverted });

  // What the machine has applied needs no server, and with nowhere to go nothing is rejected.
  machine.push('master', says('newer'));
  await machine.run();
  machine.stopGit();
  expect((await machine.papply(`rollback ${good}`)).stderr).toMatch(/no good release of master .*Nothing was rejected/);
  expect([(await machine.papply(`rollback ${reverted}`)).code, machine.motd]).toEqual([0, 'good']);
});

test('a commit that was fetched before the rollback is held back offline too, until the rejection is lifted', async () => {
  const { machine, good } = await onGoodCommit();
  const bad = machine.push('master', says('bad'));
  await machine.run();
  const later = machine.push('master', { ...says('bad'), ...readme('one') });
  await machine.papply('fetch');
  machine.stopGit();
  await machine.papply('rollback');
  expect(await machine.run('--offline')).toMatchObject({ commit: good, heldBack: 'rejected' });

  expect((await machine.papply(`lift ${good} --json`)).json).toEqual({ lifted: [] });
  expect((await machine.papply(`lift ${later.slice(0, 7)} --json`)).json).toEqual({ lifted: [bad] });
  expect(published(machine)).toMatchObject({ rejected: [], evidence: { failedOn: [] } });
  expect(await machine.run('--offline')).toMatchObject({ commit: later, heldBack: null });
});

test('what a rollback had to guess in an outage is put right by the next run', async () => {
  const { machine } = await onGoodCommit();
  const bad = machine.push('master', says('bad'));
  await machine.run();
  const reverted = machine.push('master', says('good'));
  await machine.run();
  machine.stopGit();
  expect((await machine.papply(`rollback ${bad} --json`)).json.rolledBack.from).toBe(reverted);
  machine.startGit();
  expect(await machine.run()).toMatchObject({ commit: reverted, heldBack: null });
});

test('a refresh that failed counts until it goes well, is answered, or is lifted', async () => {
  const { machine } = await onGoodCommit({ 'if-changed': true });
  const typo = says('typo', { reload: 'fails' });
  const bad = machine.push('master', typo);
  expect((await machine.run()).exitCode).toBe(4);
  machine.push('master', { ...typo, ...readme('one') });
  expect((await machine.run()).exitCode).toBe(0);
  expect((await machine.papply('status --check')).stdout).toMatch(/^PAPPLY WARNING - Exec\[reload] failed to refresh/);
  expect((await machine.papply('status')).stdout).toContain(`Exec[reload] failed with ${bad.slice(0, 7)}`);
  expect(published(machine).failedRefreshes).toMatchObject([{ commit: bad, resources: [] }]);

  // A lift does not cover a refresh that fails in that very run.
  machine.write('out/motd', 'drifted');
  expect((await machine.run('--ignore-rejected')).exitCode).toBe(4);
  await machine.run();
  expect(await machine.nagios()).toBe('WARNING');
  expect((await machine.run('--ignore-rejected')).outcome).toBe('unchanged');
  expect(await machine.nagios()).toBe('OK');

  machine.push('master', says('again', { reload: 'fails' }));
  await machine.run();
  machine.push('master', says('again', { reload: 'works' }));
  await machine.run();
  expect(await machine.nagios()).toBe('OK');
});

test('auto-rollback judges a commit by the run that gets to its change', async () => {
  const checked = { 'health-check': '! grep -q bad ~/out/motd', 'health-wait': 0, 'auto-rollback': true };
  const { machine, good } = await onGoodCommit(checked);
  const bad = machine.push('master', says('bad', { needs: 'mirror' }));
  expect(await machine.run()).toMatchObject({ exitCode: 4, commit: bad, health: { ok: true } });
  machine.write('out/mirror', '');
  expect(await machine.run()).toMatchObject({ rolledBack: { from: bad, to: good } });
  machine.push('master', { ...says('bad', { needs: 'mirror' }), ...readme('one') });
  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: good, heldBack: 'rejected' });
});
