import { expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { resultOf } from '../../src/rules/run-result.js';
import { causeOf } from '../../src/rules/run-summary.js';

const run = (facts) => ({
  ...newRecord(),
  ...{ outcome: 'changed', exitCode: 0, commit: 'a', noop: false, seconds: 1, resources: { failed: 0 } },
  ...facts,
});
const failed = (stage, more = {}) => ({ outcome: 'failed', exitCode: 1, error: { stage }, ...more });
const check = (name) => ({ health: { ok: false, checks: [{ name, ok: false }] } });
const back = { rolledBack: { from: 'b', to: 'a' } };

test.each([
  ['says so itself', failed('apply', { result: 'suspect' }), 'suspect'],
  ['has a result of a later version', { result: 'splendid' }, 'good'],
  ['applied nothing', failed('compile', { commit: null }), null],
  ['was a no-op', { noop: true }, null],
  ['was skipped', { outcome: 'skipped' }, null],
  ['went well', {}, 'good'],
  ['was a trial', { trial: true }, 'unproved'],
  ['was killed', failed('apply', { seconds: null }), 'unproved'],
  ['was stopped', failed('apply', { exitCode: 143 }), 'unproved'],
  ['had a failed resource', failed('apply', { resources: { failed: 1 } }), 'failed'],
  ['failed a check', failed('apply', check('web')), 'failed'],
  ['fell back', failed('compile', { fallback: true }), 'good'],
  ['fell back, and failed there', failed('compile', { fallback: true, resources: { failed: 1 } }), 'failed'],
  ['rolled back', failed('apply', back), 'good'],
  ['rolled back in an outage', failed('apply', { ...back, ...check('access to the repository') }), 'good'],
  ['rolled back, with no report', failed('apply', { ...back, resources: null }), 'unproved'],
])('the result of a run that %s', (_, facts, result) => {
  expect(resultOf(run(facts))).toBe(result);
});

test('the cause of a failure comes from its kind, and not from its words', () => {
  const cause = (error) => causeOf(run({ outcome: 'failed', error: { stage: 'compile', ...error } }));
  expect(cause({ kind: 'other', message: 'No space left on device' })).toBe('the catalog did not compile');
  expect(cause({ kind: 'puppet-changed', stage: 'apply' })).toBe('its papply does not work with its Puppet');
  expect(cause({ kind: 'disk', message: 'Oh dear' })).toBe('its disk is full, or takes no writes');
});
