import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { parseHost } from '../../../src/operator/fleet/hosts/host.js';
import { rollOut } from '../../../src/operator/fleet/visit.js';

/** A rollout over a to e, whose hosts end when the test says so. */
async function begin(options, signal = new AbortController().signal) {
  const active = new Map();
  const hosts = [...'abcde'].map((name) => parseHost(name));
  const results = rollOut(hosts, options, signal, ({ name }) => new Promise((resolve) => active.set(name, resolve)));
  await tick();
  return {
    active: () => [...active.keys()].join(''),
    outcomes: async () => (await results).map(({ outcome }) => outcome).join(' '),
    async end(name, outcome = 'changed') {
      active.get(name)({ outcome, run: null, error: null });
      active.delete(name);
      await tick();
    },
  };
}

test('the window slides past a slow host', async () => {
  const rollout = await begin({ maxParallel: 2 });
  const seen = [rollout.active()];
  for (const name of 'bcdea') {
    await rollout.end(name, name === 'a' ? 'unchanged' : 'failed');
    seen.push(rollout.active());
  }
  expect(seen).toEqual(['ab', 'ac', 'ad', 'ae', 'a', '']);
  expect(await rollout.outcomes()).toBe('unchanged failed failed failed failed');
});

test('no other host starts until every canary has succeeded', async () => {
  const rollout = await begin({ maxParallel: 10, canary: 2 });
  await rollout.end('a');
  expect(rollout.active()).toBe('b');
  await rollout.end('b');
  expect(rollout.active()).toBe('cde');
});

test.each(['failed', 'unreachable', 'disabled', 'pinned'])('a canary that is %s stops the rollout', async (outcome) => {
  const rollout = await begin({ maxParallel: 1, canary: 2 });
  await rollout.end('a', outcome);
  expect(await rollout.outcomes()).toBe(`${outcome} not-started not-started not-started not-started`);
});

test('--max-failures lets running hosts finish, and does not count those left alone', async () => {
  const rollout = await begin({ maxParallel: 2, maxFailures: 2 });
  await rollout.end('a', 'failed');
  await rollout.end('b', 'disabled');
  await rollout.end('c', 'unreachable');
  await rollout.end('d');
  expect(await rollout.outcomes()).toBe('failed disabled unreachable changed not-started');
});
