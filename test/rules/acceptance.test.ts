import { expect, test } from 'vitest';
import { reportIn } from '../../src/operator/fleet/status/from-store.js';
import { allWell, machinesFrom } from '../../src/operator/fleet/status/machine.js';
import { EMPTY_TALLY, tallyAfter } from '../../src/rules/evidence.js';
import { timeIn } from '../../src/system/time/duration.js';
import { fleetHistoryText } from '../../src/ui/fleet/history.js';
import { goodStatus } from '../support/statuses.js';

const [TIP, OTHER] = ['a'.repeat(40), 'b'.repeat(40)];
const FAILED = { outcome: 'failed', exitCode: 1, error: { stage: 'apply', message: 'It broke.', hint: null } };

function report(listed, { commit = TIP, age = 0, run = {}, status = {} } = {}) {
  const good = goodStatus(commit);
  Object.assign(good.lastWholeRun, { startedAt: timeIn(-age), ...run });
  return { ...reportIn({ certname: 'web1', at: timeIn(-age), status: { ...good, ...status }, runs: [] }), ...listed };
}
const judged = (...reports) => machinesFrom(reports, Date.now());

test.each([
  ['accepted', {}, 'OK unchanged fine applied'],
  ['unchecked', {}, 'OK unchanged fine applied'],
  ['waiting', {}, 'WARNING unverified unverified not-yet'],
  ['other-name', {}, 'WARNING unverified unverified not-yet'],
  ['other-key', {}, 'CRITICAL unverified unverified,silent not-yet'],
  ['waiting', FAILED, 'CRITICAL failed unverified,failing failed'],
  ['other-key', FAILED, 'CRITICAL failed unverified,failing,silent failed'],
])('a check-in that is %s is believed only in its bad news', (acceptance, run, expected) => {
  const machines = judged(report({ acceptance: 'accepted' }), report({ acceptance }, { run }));
  const { check, outcome, conditions, progress } = machines[1];
  expect(`${check.state} ${outcome} ${conditions} ${progress}`).toBe(expected);
  expect(allWell(machines, true)).toBe(check.state === 'OK');
});

test('an unverified check-in sets no tip, and its runs are marked', () => {
  const lastSeen = { branch: 'canary', commit: OTHER, at: timeIn(10) };
  const behind = (acceptance) =>
    judged(report({ acceptance: 'accepted' }), report({ acceptance }, { status: { lastSeen } }))[0].behind;
  expect(['accepted', 'waiting', 'other-key', 'other-name'].map(behind)).toEqual([true, false, false, false]);

  const runs = [{ id: 'abcd', startedAt: timeIn(0), outcome: 'changed', changed: [], failed: [], unlisted: 0 }];
  const host = { host: 'web1', outcome: 'unverified', acceptance: 'other-key', history: { runs, events: [] } };
  expect(fleetHistoryText([host], {})).toMatch(/web1 \(unverified\).*run abcd.*1 host: web1 \(unverified\)/s);
});

test.each([
  ['went quiet', { age: 9000 }, true],
  ['is still there', {}, undefined],
  ['has a clock that is ahead', { age: -9000 }, undefined],
  ['failed last', { age: 9000, run: FAILED }, undefined],
  ['had just begun a commit', { age: 9000, status: { current: { commit: OTHER, good: false } } }, undefined],
])('whether one of a pool that %s has departed', (_, how, departed) => {
  const machines = judged(
    report({ acceptance: 'accepted', pool: 'web' }, how),
    report({ acceptance: 'accepted' }, how),
  );
  expect(machines.map((each) => each.departed)).toEqual([departed, undefined]);
});

test('a run that lacked a key blames no commit', () => {
  const blamed = (kind) => {
    const run = { ...goodStatus(TIP).lastWholeRun, ...FAILED, result: 'failed', error: { stage: 'compile', kind } };
    return tallyAfter(EMPTY_TALLY, run).failedOn;
  };
  expect([blamed('node-list'), blamed('other')]).toEqual([[], [TIP]]);
});
