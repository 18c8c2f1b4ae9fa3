import { expect, test } from 'vitest';
import { BROKEN, QuickMachine, says } from '../support/quick.js';

test('there is no fallback to another branch, for a deleted branch, with --ref or --test, or to a no-op run', async () => {
  const machine = new QuickMachine();
  machine.push('canary', says('good'));
  await machine.run('--branch canary');
  machine.push('canary', says('only previewed'));
  await machine.run('--branch canary -- --noop');
  const broken = machine.push('canary', BROKEN);
  machine.push('master', BROKEN);
  machine.write('out/motd', 'drifted');

  for (const args of ['--branch master', `--branch canary --ref ${broken}`, '--branch canary --test']) {
    expect(await machine.run(args), args).toMatchObject({ exitCode: 1, fallback: false });
  }
  expect(machine.motd).toBe('drifted');
  expect((await machine.run('--branch canary')).fallback).toBe(true);
  expect(machine.motd).toBe('good');

  machine.git(['branch', '-D', 'canary']);
  expect(await machine.run('--branch canary')).toMatchObject({ exitCode: 1, fallback: false });
});

test("a changed repo never applies the old repository's code", async () => {
  const machine = new QuickMachine();
  machine.push('master', says('old'));
  await machine.run();
  machine.remove('out/motd');
  expect(await machine.run('--repo missing.git')).toMatchObject({ exitCode: 1, fallback: false, commit: null });
  expect((await machine.papply('fetch --offline --repo missing.git')).stderr).toContain('has not been fetched');
  expect(machine.motd).toBeUndefined();
});

test('a disk that fills in the middle of a run never brings older code back, even after a reboot', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('old'));
  await machine.run();
  const commit = machine.push('master', says('new'));
  machine.fillDisk('new');
  expect((await machine.papply('run')).stderr).toContain('Warning: Could not note in the state directory');

  machine.reboot();
  expect(await machine.nagios()).toBe('CRITICAL');
  machine.push('master', says('newer'));
  expect(await machine.run()).toMatchObject({
    fallback: true,
    commit,
    error: { hint: expect.stringContaining('disk is full') },
  });
  expect([machine.motd, await machine.nagios()]).toEqual(['new', 'CRITICAL']);
});

test('a run that was killed counts as applied only if Puppet had begun', async () => {
  const machine = new QuickMachine();
  const live = () => machine.read(`${machine.state}/environments/master/manifests/site.pp`);
  machine.push('master', says('old'));
  await machine.run();
  const commit = machine.push('master', says('began', { waitsIn: 'apply' }));
  await machine.killRun();
  machine.push('master', says('never', { waitsIn: 'compile' }));
  await machine.killRun();

  machine.reboot();
  expect(await machine.status()).toMatchObject({ current: { commit }, lastRun: { commit: null } });
  await machine.papply('fetch');
  expect(live()).toContain('began');
  machine.stopGit();
  expect(await machine.run()).toMatchObject({ fallback: true, commit });
});

test('only a run that moves the machine to other code has Puppet wait for the disk', async () => {
  const machine = new QuickMachine();
  machine.write('bin/sync', '#!/bin/sh\necho "$1" >> ~/out/synced');
  machine.env.PATH = `${machine.home}/bin:${machine.env.PATH}`;
  machine.push('master', says('one'));
  await machine.run();
  expect((await machine.run()).exitCode).toBe(0);
  expect(machine.read('out/synced')).toBe(`${machine.state}\n`);
});

test('a Puppet that dies half way is not said not to compile, and nothing is applied over it', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('old'));
  await machine.run();
  const commit = machine.push('master', says('half', { dies: true }));
  expect(await machine.run()).toMatchObject({ commit, fallback: false, error: { stage: 'apply' } });
  expect(machine.motd).toBe('half');
});

test('the usual branch keeps its fallback after a one-off branch, with no branch set and no git cache', async () => {
  const machine = new QuickMachine({});
  const commit = machine.push('master', says('master'));
  machine.push('canary', says('canary'));
  await machine.run();
  expect((await machine.papply('run --branch canary')).stderr).toContain('Scheduled runs will go back to master');
  machine.remove(`${machine.state}/git`);
  machine.stopGit();
  expect(await machine.run()).toMatchObject({ fallback: true, commit, branchFrom: 'default' });
});

test('a fallback that is stopped does not hide why it was needed', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('good', { waitsIn: 'apply' }));
  machine.openGate();
  await machine.run();
  machine.push('master', BROKEN);
  const { child, ended } = await machine.runToGate();
  child.kill();
  const { stderr } = await ended;
  expect(stderr.match(/^Error: .*/gm)).toEqual([expect.stringContaining('Syntax error'), 'Error: Stopped by SIGTERM.']);
});
