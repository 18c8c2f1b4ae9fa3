import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { BROKEN, QuickMachine, says } from '../support/quick.js';

test('a pin outranks flags and the config until it is ended or expires', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('master'));
  machine.push('canary', says('canary'));
  expect((await machine.papply('run --branch canary')).stderr).toContain(
    'Scheduled runs will go back to master. To stay on canary, run: papply pin canary',
  );
  await machine.run();
  expect((await machine.papply('status')).stdout).not.toContain('Follows');
  await machine.run('--branch canary');
  expect((await machine.papply('status')).stdout).toMatch(/^Follows +master, so scheduled runs will go back to it$/m);

  const typo = await machine.papply('pin canry');
  expect(typo.code).toBe(1);
  expect(typo.stderr).toContain('Did you mean "canary"?');
  await machine.papply('pin canary');
  const pinned = await machine.papply('run --json --branch master');
  expect(pinned.json).toMatchObject({ branch: 'canary', environment: 'canary', branchFrom: 'pin' });
  expect(pinned.stderr).toContain('pinned to canary');
  expect((await machine.papply('status')).stdout).not.toContain('Follows');
  expect((await machine.papply('fetch --json --branch master')).json.branch).toBe('master');

  machine.stopGit();
  expect(await machine.run()).toMatchObject({ fallback: true, branch: 'canary' });
  machine.startGit();
  expect((await machine.run('--ignore-pin')).branch).toBe('master');
  expect((await machine.papply('unpin')).stdout).toContain('Unpinned. It was pinned to canary');

  await machine.papply('pin canary --for 1s');
  await until(async () => (await machine.status()).pin === null);
  expect((await machine.papply('fetch --json')).json.branch).toBe('master');
});

test('after a run that was stopped half way, pin --previous goes back to the last whole one', async () => {
  const machine = new QuickMachine();
  const whole = machine.push('master', says('whole'));
  await machine.run();
  machine.push('master', says('half', { waitsIn: 'apply' }));
  const stopped = await machine.runToGate();
  stopped.child.kill();
  expect((await stopped.ended).stderr).not.toContain('Applied');
  expect((await machine.papply('pin --previous --json')).json.pin.ref).toBe(whole);
});

test('pin --previous goes to the last good commit of the branch, names it, and never comes back to a bad one', async () => {
  const machine = new QuickMachine();
  const good = machine.push('master', says('good'), 'The good one');
  await machine.run();
  machine.push('wip', says('wip'));
  await machine.run('--branch wip');
  machine.push('master', says('bad', { fails: true }));
  await machine.run();
  machine.push('master', says('regretted'));
  await machine.run();
  await machine.papply('pin --previous');
  machine.stopGit();

  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: good });
  expect(await machine.papply('pin --previous')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no earlier commit'),
  });
  expect((await machine.papply(`pin ${good.slice(0, 8)}`)).stdout).toContain(
    `the commit ${good.slice(0, 7)} "The good one"`,
  );
});

test('what a name stands for is settled when the pin is set', async () => {
  const machine = new QuickMachine({ branch: 'master', environment: 'production' });
  const first = machine.push('master', says('first'));
  const pin = async (ref) => (await machine.papply(`pin --json ${ref}`)).json;
  const fetched = async () => (await machine.papply('fetch --json')).json;

  expect((await pin('deadbee')).error.message).toContain('no tag or commit "deadbee". Nothing was pinned.');
  const name = first.slice(0, 6);
  expect((await pin(name)).pin).toMatchObject({ kind: 'commit', commit: first });
  const hotfix = machine.push(name, says('hotfix'));
  expect((await fetched()).commit).toBe(first);
  expect((await pin(name)).pin.kind).toBe('branch');
  expect((await fetched()).commit).toBe(hotfix);

  await pin('master');
  expect(await fetched()).toMatchObject({ branch: 'master', environment: 'production' });
});

test('a short pin or disable never ends one that lasts longer', async () => {
  const machine = new QuickMachine();
  for (const branch of ['master', 'canary']) machine.push(branch, says(branch));
  await machine.papply('pin canary', { SUDO_USER: 'ops' });
  await machine.papply('disable Migration', { SUDO_USER: 'ops' });

  expect((await machine.papply('pin master --for 1s')).stdout).toMatch(
    /returns when this one ends:\n +canary \(by ops/,
  );
  expect((await machine.papply('disable Lunch --for 1s')).stdout).toMatch(/disabled: Migration \(by ops.*\n.*it stays/);
  await until(async () => (await machine.status()).pin.ref === 'canary');
  expect((await machine.papply('disable Freeze')).stdout).toContain('replaces an earlier disable: Migration (by ops');
  expect((await machine.papply('pin master')).stdout).toContain('replaces an earlier pin:\n  canary (by ops');
});

test("after a push that does not compile, pin --previous stays on the good commit, with the classifier's own branch", async () => {
  const machine = new QuickMachine({ branch: 'master', enc: 'enc' });
  machine.push('master', { enc: '#!/bin/sh\necho "environment: stage"' });
  const good = machine.push('stage', { ...says('good'), enc: '#!/bin/false' });
  await machine.run();
  machine.push('stage', BROKEN);
  await machine.run();
  await machine.papply('pin --previous');
  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: good });
});

test('a machine that is pinned to a commit which does not compile is told of the pin, since no push would reach it', async () => {
  const machine = new QuickMachine();
  const broken = machine.push('master', BROKEN);
  await machine.papply('pin master');
  expect((await machine.run()).error.hint).toContain('push again');
  await machine.papply(`pin ${broken}`);
  for (const command of ['run', 'plan']) {
    const { error } = (await machine.papply(`${command} --json`)).json;
    expect(error).toMatchObject({ stage: 'compile', hint: expect.stringContaining('"papply unpin"') });
    expect(error.hint).not.toContain('push');
  }
});

test('pin --json names the pin that it replaced', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('master'));
  machine.push('canary', says('canary'));
  expect((await machine.papply('pin canary --json')).json.was).toBe(null);
  expect((await machine.papply('pin master --json')).json.was.ref).toBe('canary');
});

test('pin --current freezes a machine where a run in progress leaves it, until a date, with no network', async () => {
  const machine = new QuickMachine();
  const first = machine.push('master', says('first'), 'The first');
  expect((await machine.papply('pin --current')).stderr).toContain('has applied no commit yet');
  await machine.run();
  machine.push('master', says('broken', { broken: true, waitsIn: 'compile' }));
  const run = await machine.runToGate();
  machine.stopGit();

  const freeze = machine.start('pin --current --wait --until 2099-01-05', { TZ: 'Europe/Berlin' });
  await until(() => freeze.soFar.stderr.includes('Waiting for papply run'));
  machine.openGate();
  const [{ stdout, stderr }] = await Promise.all([freeze.ended, run.ended]);
  expect(stderr).toContain('--until means Mon 2099-01-05 00:00 local time (+01:00)');
  expect(stdout).toContain(`${first.slice(0, 7)} of master "The first".\nIt ends at 2099-01-04 23:00 UTC.`);
  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: first, branchFrom: 'pin' });

  const refused = await Promise.all(
    ['disable --until 2020-01-01', 'disable --for 2w --until 2099-01-05'].map((args) => machine.papply(args)),
  );
  expect(refused).toMatchObject(
    ['is in the past', 'Give one of the two'].map((text) => ({ code: 64, stderr: expect.stringContaining(text) })),
  );
});
