import { expect, test } from 'vitest';
import { pinCurrentJob } from '../../../src/fleet/jobs/pin-current.js';
import { disableJob, pinJob, unpinJob } from '../../../src/fleet/jobs/steer.js';

const pinTo = (ref, at = '2026-12-25T10:00:00Z') => ({ ref, by: 'ann', at, until: null });
/** A host that answers as 1.0.0 does, with no `was`, and whose pin becomes `after`. */
function host(pin, after) {
  return {
    ask: async () => ({ pin }),
    async act() {
      pin = after;
      return { pin };
    },
  };
}

test.each([
  ['a first pin', pinJob('v2'), null, pinTo('v2'), 'changed'],
  ['a pin over another', pinJob('v2'), pinTo('v1'), pinTo('v2'), 'changed'],
  ['the same pin again', pinJob('v1'), pinTo('v1'), pinTo('v1', '2026-12-25T11:00:00Z'), 'unchanged'],
  ['an unpin', unpinJob, pinTo('v1'), null, 'changed'],
  ['an unpin of nothing', unpinJob, null, null, 'unchanged'],
])('%s says what was there, and whether it changed', async (_, job, was, pin, outcome) => {
  expect(await job(host(was, pin))).toMatchObject({ outcome, was, pin });
});

/** The command that a job sends to a host with this status and history. */
async function sent(job, status, history = []) {
  let command: string[] = [];
  await job({
    ask: async ([what]) => (what === 'history' ? history : { pin: null, disabled: null, ...status }),
    async act(args) {
      command = args;
      return { pin: null };
    },
  });
  return command.join(' ');
}

test('a host of 1.0.0 is sent neither --until nor --current', async () => {
  const date = new Date(Date.now() + 3_600_000);
  const history = [
    { branch: 'master', commit: 'previewed', resources: {}, noop: true },
    { branch: 'master', commit: 'applied', resources: {} },
  ];
  expect(await sent(disableJob('Why', date), { lastSeen: null })).toBe(`disable --until=${date.toISOString()} -- Why`);
  expect(await sent(pinCurrentJob(), { lastSeen: null })).toMatch(/^pin --current --wait=\d+$/);
  expect(await sent(pinCurrentJob(date), {}, history)).toMatch(/^pin --for=3[56]\d\d -- applied$/);
  await expect(sent(pinCurrentJob(), {})).rejects.toThrow('no applied commit');
});
