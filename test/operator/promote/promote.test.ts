import { expect, onTestFinished, test, vi } from 'vitest';
import { follow } from '../../../src/operator/promote/promote.js';
import { Failure } from '../../../src/system/failure.js';

vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));

test('a wait rides out a store that is down, and says so once', async () => {
  const waiting = { steps: [{ commit: 'a', state: 'waiting' }], stages: [{ commits: new Set('a') }] };
  const down = new Failure('fetch', 'The store is down.');
  const looks = [waiting, down, down, { steps: [{ commit: 'a', state: 'level' }], stages: [] }];
  const once = async () => (looks[0] === down ? Promise.reject(looks.shift()) : looks.shift());
  const said = [];
  const io = { signal: new AbortController().signal, emit: (kind, text) => kind === 'step' || said.push(text) };

  const code = await follow(once, 60, () => {}, io);

  expect([code, ...said]).toEqual([0, 'The store is down.\nTrying again.', 'It can be read again.']);
});

test('a push that an outage keeps failing ends the wait as blocked after ten minutes', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const once = async () => {
    vi.advanceTimersByTime(250_000);
    return {
      steps: [{ commit: 'a', state: 'blocked', outage: true, reasons: [] }],
      stages: [{ commits: new Set('a') }],
    };
  };
  const states = [];
  const io = { signal: new AbortController().signal, emit: () => {} };

  const code = await follow(once, 3600, ({ steps }) => states.push(steps[0].state), io);

  expect([code, ...states]).toEqual([1, 'waiting', 'waiting', 'blocked']);
});
