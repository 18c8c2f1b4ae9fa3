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
