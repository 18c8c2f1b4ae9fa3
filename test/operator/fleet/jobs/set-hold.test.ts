import { expect, test } from 'vitest';
import { disableJob, pinCurrentJob, pinJob, unpinJob } from '../../../../src/operator/fleet/jobs/set-hold.js';
import { operatorName } from '../../../../src/system/process/environment.js';
import { commitOf, statusOn, visit } from '../../../support/pretend-host.js';

const COMMIT = commitOf('bad');
const pinTo = (ref, at = '2026-12-25T10:00:00Z') => ({ ref, by: 'ann', at, until: null });

test.each([
  ['a first pin', pinJob('v2'), null, pinTo('v2'), 'changed'],
  ['a pin over another', pinJob('v2'), pinTo('v1'), pinTo('v2'), 'changed'],
  ['the same pin again', pinJob('v1'), pinTo('v1'), pinTo('v1', '2026-12-25T11:00:00Z'), 'unchanged'],
  ['an unpin', unpinJob, pinTo('v1'), null, 'changed'],
  ['an unpin of nothing', unpinJob, null, null, 'unchanged'],
])('%s says what was there, and whether it changed', async (_, job, was, pin, outcome) => {
  const reply = { pin, was: was ?? undefined };
  expect(await visit(job, { status: statusOn(COMMIT, { pin: was }), pin: reply, unpin: reply })).toMatchObject({
    outcome,
    was,
    pin,
  });
});

test('a host is sent the date on which a hold ends, and who set it', async () => {
  const until = new Date('2099-01-01T00:00:00Z');
  const { sent } = await visit(disableJob('Why', until), { status: statusOn(COMMIT), disable: { disabled: null } });
  expect(sent).toBe(`disable --until=2099-01-01T00:00:00.000Z --started-by=fleet:${operatorName()} -- Why`);
});

test('pin --current says so if the commit that it keeps has failed', async () => {
  const status = statusOn(COMMIT, { current: { ...statusOn(COMMIT).current, good: false } });
  expect(await visit(pinCurrentJob(), { status, pin: { pin: pinTo(COMMIT) } })).toMatchObject({
    sent: expect.stringMatching(/^pin --started-by=\S+ --current --wait=\d+$/),
    notes: [expect.stringContaining('run of bad0000 failed')],
  });
});

test("a host's refusal is passed on as it is", async () => {
  const error = { stage: 'release', message: 'No.', hint: 'Run "papply history".' };
  const result = await visit(pinJob('v2'), { status: statusOn(COMMIT), pin: { exitCode: 1, error } });
  expect(result).toMatchObject({ outcome: 'failed', error, refused: true });
});
