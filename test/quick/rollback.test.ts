import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { BROKEN, QuickMachine, says } from '../support/quick.js';

const CHECK = 'cat ~/out/motd; ! grep -q bad ~/out/motd';
const GUARDED = { branch: 'master', 'health-check': CHECK, 'health-wait': 0, 'auto-rollback': true };

/** The status as the last command left it for other users, which takes no process to read. */
const published = (machine) => JSON.parse(machine.read(`${machine.state}/status.json`));

async function onGoodCommit(settings = GUARDED, files = says('good')) {
  const machine = new QuickMachine(settings);
  const good = machine.push('master', files, 'The good one');
  expect((await machine.run()).exitCode).toBe(0);
  return { machine, good };
}

test('a commit that breaks a check is undone, and held back until a fix comes', async () => {
  const { machine, good } = await onGoodCommit();
  const bad = machine.push('master', says('bad', { files: { 'out/stray': '' } }), 'The bad one');

  const { code, json, stderr } = await machine.papply('run --json --detailed-exitcodes');
  expect([code, machine.motd]).toEqual([1, 'good']);
  expect(json).toMatchObject({
    ...{ outcome: 'failed', error: { stage: 'apply' }, commit: good, wantedCommit: bad, heldBack: 'rejected' },
    rolledBack: { from: bad, to: good, leftovers: ['File[out/stray]'] },
    health: { ok: true, checks: [{ name: CHECK, ok: true }] },
  });
  expect(stderr).toMatch(/Health check failed: cat .*\n {2}bad\n.*"The bad one" is rejected.\n.*"The good one"/);

  expect(await machine.run('--polling --if-changed')).toMatchObject({ exitCode: 0, commit: good, rolledBack: null });
  expect(await machine.run('--if-changed')).toMatchObject({ outcome: 'skipped', heldBack: 'rejected' });
  expect((await machine.papply('status --check')).stdout).toMatch(/^PAPPLY WARNING - holding back the rejected commit/);
  expect(published(machine).rejected).toMatchObject([{ commit: bad, by: 'auto-rollback' }]);
  expect((await machine.papply('rollback')).stderr).toContain('already rolled back from');

  // Neither a lost ledger nor an outage brings it back, but a pin does, and is not overruled.
  machine.remove(`${machine.state}/applied.json`);
  expect(await machine.run(`--ref ${bad}`)).toMatchObject({ commit: good, heldBack: 'rejected' });
  await machine.papply(`pin ${bad}`);
  expect((await machine.papply(`rollback ${bad}`)).stderr).toMatch(/is pinned to .*Nothing was rejected/s);
  expect((await machine.run()).error.message).toContain('This machine is pinned, so it stays');
  await machine.papply('unpin');
  machine.stopGit();
  expect(await machine.run()).toMatchObject({ fallback: true, rolledBack: { from: bad, to: good } });
  machine.startGit();

  expect(await machine.run('--ignore-rejected')).toMatchObject({ exitCode: 1, rolledBack: { from: bad } });
  const fix = machine.push('master', says('fixed'));
  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: fix, heldBack: null });
  expect(published(machine).waiting).toBeNull();
});

test('no commit is blamed for what was failing, and with nowhere to go the machine stays', async () => {
  const machine = new QuickMachine({
    ...GUARDED,
    'health-check': [CHECK, 'test ! -e ~/out/sick', 'bin/new || test $? = 127'],
  });
  machine.push('master', says('bad'));
  expect((await machine.run()).error.message).toContain('no good release of master, so it stays');
  machine.push('master', says('good'));
  await machine.run();

  machine.write('out/sick', '');
  machine.remove(`${machine.state}/releases`);
  const innocent = machine.push('master', says('innocent'));
  expect(await machine.run()).toMatchObject({ exitCode: 1, commit: innocent, rolledBack: null, health: { ok: false } });
  expect(published(machine)).toMatchObject({ rejected: [], current: { good: false } });
  expect((await machine.papply('status --prometheus')).stdout).toContain('papply_healthy 0');

  // The checks pass after half a catalog, which clears nothing.
  machine.remove('out/sick');
  machine.push('master', says('half', { dies: true }));
  expect(await machine.run()).toMatchObject({ exitCode: 1, health: { ok: true } });
  machine.write('out/sick', '');
  machine.push('master', says('for good', { files: { 'out/sick': '' } }));
  const { stderr } = await machine.papply('run');
  expect(stderr).toMatch(/Only \w+ changed them.*\n {2}File\[out\/sick\].*still unhealthy/s);
  expect(machine.motd).toBe('good');
});

test('neither a tagged run nor a kill during the checks lets a bad commit pass, even one that cut off the server', async () => {
  const wait = 'if test -e ~/out/pause; then touch ~/out/paused; while test -e ~/out/pause; do sleep 0.1; done; fi';
  const { machine, good } = await onGoodCommit({ ...GUARDED, 'health-check': [CHECK, wait], fallback: false });
  const bad = machine.push('master', says('bad'));
  expect(await machine.run('--tags motd')).toMatchObject({ exitCode: 0, commit: bad, health: null });
  const refused = machine.push('master', says('refused'));
  await machine.papply(`rollback ${refused}`);

  machine.write('out/pause', '');
  const { child, ended } = machine.start('run');
  await until(() => machine.exists('out/paused'));
  expect((await machine.papply('rollback --wait 0 --json')).json).toMatchObject({ outcome: 'busy', exitCode: 75 });
  child.kill('SIGKILL');
  await ended;
  machine.remove('out/pause');
  machine.reboot();
  machine.stopGit();
  expect((await machine.status()).current).toMatchObject({ commit: bad, good: false });

  expect(await machine.run()).toMatchObject({ exitCode: 1, rolledBack: { from: bad, to: good } });
  expect(published(machine).rejected).toMatchObject([{ commit: bad }, { commit: refused }]);
});

test('a run that is killed on its way back still names the commit that it applied', async () => {
  const machine = new QuickMachine(GUARDED);
  machine.openGate();
  const good = machine.push('master', says('good', { waitsIn: 'compile' }));
  await machine.run();
  const bad = machine.push('master', says('bad', { files: { 'out/stray': '' } }));
  await machine.killRun();

  expect(await machine.run()).toMatchObject({
    commit: good,
    rolledBack: { from: bad, leftovers: ['File[out/stray]'] },
  });
});

test('a commit that takes the repository out of the config is rejected, and one that meets an outage is not, the first time', async () => {
  const machine = new QuickMachine({ ...GUARDED, 'health-check': 'echo "[$no_proxy]" >> ~/out/seen' });
  const config = (text) => ({ files: { '.config/papply/config.yaml': text } });
  const working = machine.read(machine.configFile);
  const good = machine.push('master', says('good', config(working)));
  await machine.run();
  const cutting = machine.push(
    'master',
    says('cut', config(`${working.replace('puppet.git', 'other.git')}no-proxy: git`)),
  );
  expect(await machine.run()).toMatchObject({ heldBack: 'rejected', rolledBack: { from: cutting, to: good } });
  // Each check had the proxy settings of the config file as it then was.
  expect(machine.read('out/seen')).toMatch(/\[]\n\[git]\n\[]\n$/);

  const unlucky = machine.push('master', says('unlucky', { waitsIn: 'apply' }));
  const pollIntoOutage = async () => {
    const { ended } = await machine.runToGate('--json --polling --if-changed');
    machine.stopGit();
    machine.openGate();
    const { json } = await ended;
    machine.startGit();
    return json;
  };
  expect(await pollIntoOutage()).toMatchObject({ heldBack: null, commit: good, outageSince: expect.any(String) });
  expect(published(machine).current.good).toBe(true);
  expect(await pollIntoOutage()).toMatchObject({ heldBack: 'rejected', rolledBack: { from: unlucky } });
});

test('rollback needs neither git nor the classifier, and only refuses a commit that the machine is not on', async () => {
  const enc = { 'bin/enc': '#!/bin/sh\ntest ! -e ~/out/down && echo "{}"' };
  const { machine, good } = await onGoodCommit({ branch: 'master', enc: 'bin/enc' }, { ...says('good'), ...enc });
  expect((await machine.papply('rollback')).stderr).toMatch(/no good release of master before .*Nothing was rejected/);
  const bad = machine.push('master', { ...says('bad'), ...enc }, 'The bad one');
  await machine.run();

  machine.stopGit();
  machine.write('out/down', '');
  const { code, stdout } = await machine.papply('rollback');
  expect([code, machine.motd]).toEqual([0, 'good']);
  expect(stdout).toMatch(/"The bad one".\nRolled back to \w+ "The good one".\n.*until a commit reverts/);
  machine.startGit();
  machine.remove('out/down');

  // Its classifier is held back with it.
  const worse = machine.push('master', { ...says('worse'), 'bin/enc': '#!/bin/sh\nexit 1' });
  expect((await machine.papply(`rollback ${worse.slice(0, 7)} --json`)).json).toMatchObject({ outcome: 'skipped' });
  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: good, wantedCommit: worse, heldBack: 'rejected' });
  expect(published(machine).rejected[1]).toMatchObject({ commit: bad });

  const broken = machine.push('master', { ...BROKEN, ...enc });
  await machine.run();
  const { json } = await machine.papply('rollback --json --reason typo');
  expect(json).toMatchObject({ commit: good, rejected: { commit: broken, reason: 'typo' } });
  expect(published(machine).rejected[0]).toMatchObject({ commit: broken, reason: null });
});

test('outside the window a new commit waits and drift is corrected, but a first run, a pin and a flag are not held', async () => {
  const opens = new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10);
  const window = `${new Date(opens).toUTCString().slice(0, 3)} 09:00-16:00 UTC`;
  const { machine, good } = await onGoodCommit({ branch: 'master', window });
  const waiting = machine.push('master', says('new'));
  machine.write('out/motd', 'drifted');

  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: good, wantedCommit: waiting, heldBack: 'window' });
  expect(machine.motd).toBe('good');
  expect((await machine.papply('status')).stdout).toContain(`until the window opens at ${opens} 09:00 UTC`);
  expect((await machine.papply('plan')).stderr).toContain('is waiting for the window');

  machine.push('canary', says('canary'));
  expect(await machine.run('--branch canary')).toMatchObject({ branch: 'master', heldBack: 'window', tipCommit: null });
  expect(published(machine).waiting.branch).toBe('canary');
  expect(await machine.run('--branch canary --if-changed')).toMatchObject({
    ...{ outcome: 'skipped', branch: 'master', commit: good, wantedBranch: 'canary' },
  });

  expect((await machine.run('--ignore-window')).commit).toBe(waiting);
  expect((await machine.papply('rollback --json')).json.commit).toBe(good);
  expect(await machine.run('--ignore-rejected')).toMatchObject({ commit: good, heldBack: 'window' });
  expect(published(machine).rejected).toEqual([]);
  const pinned = machine.push('master', says('pinned'));
  await machine.papply(`pin ${pinned}`);
  expect((await machine.run()).commit).toBe(pinned);
});

test('a push that breaks the classifier is the one that a rollback rejects, even after an outage', async () => {
  const enc = (code) => ({ 'bin/enc': `#!/bin/sh\necho "{}"; exit ${code}` });
  const { machine } = await onGoodCommit({ branch: 'master', enc: 'bin/enc' }, { ...says('older'), ...enc(0) });
  const good = machine.push('master', { ...says('good'), ...enc(0) });
  await machine.run();
  const broken = machine.push('master', { ...says('broken'), ...enc(1) });
  await machine.run();
  machine.stopGit();
  await machine.run();

  const { json } = await machine.papply('rollback --json');
  expect([json.rejected.commit, json.commit, machine.motd]).toEqual([broken, good, 'good']);
});

test('a command that only looks ahead does not let in a classifier that waits for the window', async () => {
  const window = `${new Date(Date.now() + 3 * 86_400_000).toUTCString().slice(0, 3)} 09:00-16:00 UTC`;
  const machine = new QuickMachine({ branch: 'master', enc: 'enc', window });
  const enc = (role) => ({ enc: `#!/bin/sh\necho ${role} > ~/out/role; echo "environment: stage"` });
  machine.push('master', enc('old'));
  machine.push('stage', says('stage'));
  await machine.run();
  machine.push('master', enc('new'));

  for (const command of ['fetch', 'run --noop --ignore-window']) {
    await machine.papply(command);
    expect(machine.read('out/role'), command).toBe('new\n');
  }
  expect((await machine.run()).exitCode).toBe(0);
  expect(machine.read('out/role')).toBe('old\n');
});
