import { expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { stateOf } from '../../src/rules/machine-state.js';
import { timeIn } from '../../src/system/time/duration.js';
import { goodStatus } from '../support/statuses.js';

const ago = (minutes) => timeIn(-60 * minutes);
const run = (facts = {}) => ({ ...newRecord(), outcome: 'unchanged', ...facts });
const pin = (minutes, until = null) => ({ ref: 'canary', by: 'root', at: ago(minutes), until });

test.each([
  ['a recent good run', {}, 'OK'],
  ['a failed run', { lastWholeRun: run({ outcome: 'failed' }) }, 'CRITICAL'],
  [
    'the first hour of an outage',
    { lastWholeRun: run({ outcome: 'failed', fallback: true, outageSince: ago(59) }) },
    'WARNING',
  ],
  ['a longer outage', { lastWholeRun: run({ outcome: 'failed', fallback: true, outageSince: ago(61) }) }, 'CRITICAL'],
  [
    'a run that went back, and found an outage',
    { lastWholeRun: run({ outcome: 'failed', rolledBack: { from: 'b', to: 'a' }, outageSince: ago(1) }) },
    'CRITICAL',
  ],
  ['an old run', { lastWholeRun: run({ startedAt: ago(121) }) }, 'WARNING'],
  ['a very old run', { lastWholeRun: run({ startedAt: ago(1441) }) }, 'CRITICAL'],
  ['an old run with a recent check', { lastWholeRun: run({ startedAt: ago(1441) }), lastCheckAt: ago(1) }, 'OK'],
  ['a run in the future', { lastWholeRun: run({ startedAt: ago(-600) }) }, 'WARNING'],
  ['a commit that waits for a window', { waiting: { reason: 'window' } }, 'OK'],
  ['a disable', { disabled: { reason: null } }, 'WARNING'],
  ['a new pin', { pin: pin(1439) }, 'OK'],
  ['a forgotten pin', { pin: pin(1441) }, 'WARNING'],
  ['an old pin that will expire', { pin: pin(1441, ago(-1)) }, 'OK'],
  [
    'a machine that is still on a rejected commit',
    { current: { commit: 'abcdef12' }, rejected: [{ commit: 'abcdef1' }] },
    'WARNING',
  ],
  ['no run', { lastWholeRun: null }, 'UNKNOWN'],
])('%s', (_, facts, state) => {
  const status = { ...goodStatus('a'), ...facts };
  expect(stateOf(status, { now: Date.now(), warnAge: 7200, criticalAge: 86_400 }).check.state).toBe(state);
});
