import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { QuickMachine, says } from '../support/quick.js';

test('a pin outranks flags and the config until it is ended or expires', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('master'));
  machine.push('canary', says('canary'));
  expect((await machine.papply('run --branch canary')).stderr).toContain(
    'Scheduled runs will go back to master. To stay on canary, run: papply pin canary',
  );

  const typo = await machine.papply('pin canry');
  expect(typo.code).toBe(1);
  expect(typo.stderr).toContain('Did you mean "canary"?');
  await machine.papply('pin canary');
  const pinned = await machine.papply('run --json --branch master');
  expect(pinned.json).toMatchObject({ branch: 'canary', environment: 'canary', branchFrom: 'pin' });
  expect(pinned.stderr).toContain('pinned to canary');
  expect((await machine.papply('fetch --json --branch master')).json.branch).toBe('master');

  machine.stopGit();
  expect(await machine.run()).toMatchObject({ fallback: true, branch: 'canary' });
  machine.startGit();
  expect((await machine.run('--ignore-pin')).branch).toBe('master');
  expect((await machine.papply('unpin')).stdout).toContain('Unpinned from canary');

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
  await stopped.ended;
  expect((await machine.papply('pin --previous --json')).json.pin.ref).toBe(whole);
});
