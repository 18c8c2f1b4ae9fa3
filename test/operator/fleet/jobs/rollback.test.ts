import { expect, test } from 'vitest';
import { rollbackJob } from '../../../../src/operator/fleet/jobs/rollback.js';
import { commitOf, HOLD, pinTo, ran, statusOn, visit } from '../../../support/pretend-host.js';

const [BAD, GOOD, FIX] = ['bad', '600d', 'f1'].map(commitOf);
const rollback = rollbackJob({ commit: BAD.slice(0, 7), wait: 0 });

const refused = (exitCode, outcome = 'failed') => ({
  outcome,
  exitCode,
  error: { stage: 'apply', message: '', hint: null },
});
const SKIPPED = { outcome: 'skipped' };
const back = (more = {}) => ran(GOOD, 12, { wantedCommit: BAD, heldBack: 'rejected', ...more });
const trying = (on, baseCommit) => {
  const status = statusOn(on);
  return { ...status, current: { ...status.current, commit: baseCommit, baseCommit, dir: '/src', tried: true } };
};

test.each([
  ['is on it', statusOn(BAD), {}, 'went-back'],
  ['is not on it', statusOn(GOOD), SKIPPED, 'stayed'],
  ['is still unhealthy', statusOn(BAD), refused(1), 'failed'],
  ['makes only no-op runs', statusOn(BAD), { outcome: 'pending', noop: true }, 'failed'],
  ['is disabled', statusOn(BAD), refused(75, 'disabled'), 'disabled'],
  ['is busy for longer than --wait', statusOn(BAD), refused(75, 'busy'), 'busy'],
  ['is pinned elsewhere', statusOn(GOOD, { pin: pinTo(GOOD) }), SKIPPED, 'stayed'],
  ['is pinned to the branch', statusOn(BAD, { pin: { ...HOLD, ref: 'master' } }), {}, 'went-back'],
])('a rollback of a host that %s', async (_, status, record, outcome) => {
  expect((await visit(rollback, { status, rollback: back(record) })).outcome).toBe(outcome);
});

test.each([
  ['to it', statusOn(BAD), pinTo(BAD)],
  ['to it, and not there yet', statusOn(GOOD), pinTo(BAD)],
  ['to it by 1.0.0, and not there yet', statusOn(GOOD), { ...HOLD, ref: BAD }],
  ['to its tag by 1.0.0', statusOn(BAD), { ...HOLD, ref: 'v2' }],
  ['to its tag, and trying a folder', trying(BAD, null), { ...HOLD, ref: 'v2', kind: 'tag' }],
  ['by a damaged file', statusOn(BAD), { ...HOLD, ref: null }],
])('a host that is pinned %s is left alone', async (_, status, pin) => {
  expect(await visit(rollback, { status: { ...status, pin }, rollback: back(refused(1)) })).toMatchObject({
    outcome: 'pinned',
    error: { hint: expect.stringContaining('papply fleet unpin') },
    sent: 'status',
  });
});

test.each([
  ['went back in a try whose answer was lost', back(), 'went-back'],
  ['failed in such a try', back(refused(1)), 'failed'],
  ['got a fix first', ran(FIX, 12), 'stayed'],
])('a host that %s is told by that run', async (_, lastWholeRun, outcome) => {
  const statuses = [statusOn(BAD), statusOn(lastWholeRun.commit, { lastWholeRun })];
  const answers = { status: () => statuses.shift(), rollback: back(SKIPPED) };
  expect((await visit(rollback, answers)).outcome).toBe(outcome);
});

test('a host that is only trying a folder of the commit has not gone back', async () => {
  expect(await visit(rollback, { status: trying(GOOD, BAD), rollback: back(SKIPPED) })).toMatchObject({
    outcome: 'stayed',
    notes: [expect.stringContaining('keeps that until its next run')],
  });
});
