import { expect, test } from 'vitest';
import { rollbackJob } from '../../../src/fleet/jobs/rollback.js';
import { runJob } from '../../../src/fleet/jobs/run.js';

const [BAD, GOOD] = ['bad', '600d'].map((start) => start.padEnd(40, '0'));
const HOLD = { by: 'ann', at: '2026-12-25T10:00:00Z', until: null };
const on = (commit, more = {}) => ({ lastRun: {}, lastSeen: null, current: { commit }, rejected: [], ...more });
const pinTo = (commit) => ({ pin: { ...HOLD, ref: commit, commit, kind: 'commit' } });
const FIRST_RELEASE = { lastRun: {} };

/** Does `job` on a host that has this status, and answers a run with `record`. */
async function visit(job, status, record = {}) {
  let sent = '';
  const settings = { repo: {}, ref: {}, offline: {}, environments: { value: {} } };
  const answers = { status, config: { settings }, fetch: { branch: 'master', commit: GOOD, tipCommit: GOOD } };
  const detail = await job({
    io: { emit() {} },
    ask: async ([command]) => answers[command],
    async act(args) {
      sent = args.join(' ');
      return { outcome: 'changed', error: null, ...record };
    },
  });
  return { ...detail, sent };
}
const rollback = rollbackJob({ commit: BAD.slice(0, 7), wait: 0 });
const failure = { outcome: 'failed', error: { message: 'Health check failed' } };

test.each([
  ['is on it', on(BAD), {}, 'went-back'],
  ['is not on it', on(GOOD), { outcome: 'skipped' }, 'stayed'],
  ['is still unhealthy', on(BAD), failure, 'failed'],
  ['failed in a try whose answer was lost', on(BAD, { lastWholeRun: failure }), { outcome: 'skipped' }, 'failed'],
  ['makes only no-op runs', on(BAD), { outcome: 'pending', noop: true }, 'failed'],
  ['is disabled', on(BAD), { outcome: 'disabled', error: { message: '' } }, 'disabled'],
  ['is pinned to it', on(BAD, pinTo(BAD)), {}, 'pinned'],
  ['has a pin that will take it there', on(GOOD, pinTo(BAD)), { outcome: 'skipped' }, 'pinned'],
  ['is pinned elsewhere', on(GOOD, pinTo(GOOD)), { outcome: 'skipped' }, 'stayed'],
])('a rollback of a host that %s', async (_, status, record, outcome) => {
  expect((await visit(rollback, status, record)).outcome).toBe(outcome);
});

test('a host of 1.0.0 is too old for a rollback, and has no holds to ignore', async () => {
  await expect(visit(rollback, FIRST_RELEASE)).rejects.toMatchObject({
    message: expect.stringContaining('too old'),
    hint: expect.stringContaining('fleet pin --previous'),
  });
  const run = runJob({ wait: 0, ignoreRejected: true, ignoreWindow: true });
  expect((await visit(run, FIRST_RELEASE)).sent).not.toContain('--ignore');
  expect((await visit(run, on(GOOD))).sent).toContain('--ignore-rejected --ignore-window');
});

test('a window holds a host back, unless it is pinned to the branch', async () => {
  const run = runJob({ wait: 0, branch: 'master' });
  const waiting = { wantedCommit: GOOD, heldBack: 'window', heldUntil: '2027-01-04T09:00:00Z' };
  expect(await visit(run, on(BAD), waiting)).toMatchObject({
    outcome: 'held-back',
    error: { message: 'It holds back 600d000 until its window opens, at 2027-01-04 09:00 UTC.' },
  });
  const pinned = on(BAD, { pin: { ...HOLD, ref: 'master', kind: 'branch' } });
  expect((await visit(run, pinned)).sent).toContain('--ignore-pin --ignore-window');
});
