import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

test('--if-changed skips only after a whole, real, successful run with the same settings', async () => {
  const machine = new QuickMachine();
  const outcome = async (args = '') => (await machine.run(`--if-changed ${args}`)).outcome;
  machine.push('master', says('one'));
  expect(await outcome('--noop')).toBe('pending');
  expect(await outcome()).toBe('changed');
  expect(await outcome()).toBe('skipped');
  await machine.run('--noop --fact a=b');
  expect(await outcome()).toBe('skipped');
  expect(await outcome('--fact a=b')).toBe('unchanged');
  await machine.run('--fact a=b -- --tags nothing');
  expect(await outcome('--fact a=b')).toBe('unchanged');
  machine.push('master', says('two', { fails: true }));
  expect(await outcome()).toBe('failed');
  expect(await outcome()).toBe('failed');
});

test('--if-changed does not skip while the status is red', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('one'));
  await machine.run();
  machine.fillDisk();
  expect((await machine.run('--if-changed --no-fallback')).outcome).toBe('failed');
  machine.freeDisk();
  expect((await machine.run('--if-changed')).outcome).toBe('unchanged');
  expect(await machine.nagios()).toBe('OK');
});
