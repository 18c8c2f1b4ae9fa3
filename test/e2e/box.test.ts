import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Machine, until } from '../support/machine.js';
import { SEALS } from '../support/sealed.js';

const REFUSED = /The throwaway machine is gone/;
const run = (program, args, env = {}) =>
  spawnSync(program, args, { encoding: 'utf8', env: { ...process.env, ...env } });

describe('a throwaway machine', () => {
  let machine: Machine;
  beforeAll(async () => {
    machine = await Machine.boot();
  });
  afterAll(() => machine.destroy());

  test.each(Object.entries(SEALS))('%s', (_, check) => check(machine));
});

test('a command for a machine that has died is refused', async () => {
  const machine = await Machine.boot();
  onTestFinished(() => machine.destroy());
  const cgroups = machine.cgroups();
  const [program, ...args] = machine.entering(['echo', 'ran']);
  expect(run(program, args).stdout).toBe('ran\n');

  // The machine lives as long as this command of its own.
  await machine.try('kill $(pgrep --parent 1 -x cat)');
  await until(() => !cgroups.some(existsSync));
  expect(await machine.try('echo ran')).toMatchObject({
    code: 125,
    stdout: '',
    stderr: expect.stringMatching(REFUSED),
  });

  await machine.destroy();
  await expect(machine.try('echo ran')).rejects.toThrow(REFUSED);
});

test('a command is refused where the process that it would join is on the real machine', () => {
  const self = openSync('/proc/self', 'r');
  onTestFinished(() => closeSync(self));
  const result = run('test/support/sealing/enter', [`/proc/${process.pid}/fd/${self}`, '', 'echo', 'ran']);
  expect(result).toMatchObject({ status: 125, stdout: '', stderr: expect.stringMatching(REFUSED) });
});

test('no variable makes the real machine pass for a throwaway one', () => {
  const env = { IN_BOX: '1', container: 'papply-box' };
  expect(run('test/support/require-box', [], env).status).toBe(1);
  expect(run('node', ['test/support/require-box.mjs'], env).status).toBe(1);
  expect(run('test/support/box', ['node', 'test/support/require-box.mjs'], env).status).toBe(0);
});

// By reading them, since one that lacked the guard would change this machine.
test.each([
  ...['build-system', 'hosts', 'kill-run', 'real-site-machine', 'site', 'warm-cache'].map(
    (name) => `test/support/${name}.sh`,
  ),
  ...['check-ins', 'diff', 'fleet', 'repository', 'run'].map((name) => `bench/${name}.mjs`),
  'scripts/picture.mjs',
])('%s first makes sure that it is on a throwaway machine', (path) => {
  const [before, after] = readFileSync(path, 'utf8').split(
    /^(?:import '.*require-box.mjs';|".*require-box" \|\| exit)$/m,
  );
  expect(after).toBeDefined();
  expect(before.split('\n').filter((line) => !/^(#|\/\/|import |set -|$)/.test(line))).toEqual([]);
});
