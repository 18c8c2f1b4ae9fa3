import { expect, test } from 'vitest';
import { runJob } from '../../../../src/operator/fleet/jobs/run.js';
import { commitOf, HOLD, ran, statusOn, visit } from '../../../support/pretend-host.js';

const [OLD, NEW] = ['01d', '600d'].map(commitOf);
const tip = { branch: 'master', commit: NEW, tipCommit: NEW };
const fetch = { ...tip, branchFrom: 'flag', environment: 'production', subject: '', dir: '' };

test('a window holds a host back, unless it is pinned to the branch', async () => {
  const job = runJob({ wait: 0, branch: 'master' });
  const run = ran(OLD, 12, { wantedCommit: NEW, heldBack: 'window', heldUntil: '2027-01-04T09:00:00Z' });
  expect(await visit(job, { status: statusOn(OLD), fetch, run })).toMatchObject({
    outcome: 'held-back',
    error: { message: 'It is holding back 600d000 until its window opens, at 2027-01-04 09:00 UTC.' },
  });
  const status = statusOn(OLD, { pin: { ...HOLD, ref: 'master', kind: 'branch' } });
  expect((await visit(job, { status, fetch, run })).sent).toContain('--ignore-pin --ignore-window');
});

test('a host is sent what it is to overrule, and who asks', async () => {
  const job = runJob({ wait: 0, ignoreRejected: true, ignoreWindow: true });
  const { sent } = await visit(job, { status: statusOn(OLD), run: ran(OLD) });
  expect(sent).toContain('--ignore-rejected --ignore-window --started-by=fleet:');
});

test.each([
  [{ branch: 'canary' }, 'papply fleet pin canary'],
  [{ dir: '/src' }, 'papply fleet disable --for 1h'],
])('a host that scheduled runs will take off %o has a note with a command for the fleet', async (code, command) => {
  const run = ran(NEW, 12, { ...code, returnsTo: 'master' });
  const { notes } = await visit(runJob({ wait: 0 }), { status: statusOn(OLD), run });
  expect(notes).toEqual([expect.stringMatching(`^Scheduled runs will go back to master.\n.*"${command}"`)]);
});
