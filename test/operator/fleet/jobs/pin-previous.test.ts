import { expect, test } from 'vitest';
import {
  lastAppliedIn,
  newestArrivals,
  rollbackStepFor,
  withRepos,
} from '../../../../src/operator/fleet/jobs/pin-previous.js';
import { ran } from '../../../support/pretend-host.js';

const at = (hour) => `2026-12-25T${hour}:00:00Z`;
const host = (runs, more = {}) => ({ runs, current: lastAppliedIn(runs), pin: null, ...more });
const steps = (...hosts) =>
  hosts.map((each) => rollbackStepFor(each, newestArrivals(hosts), at(20))).map(({ kind, ref }) => ref ?? kind);
const onBad = host([ran('bad', 11), ran('good', 10)]);

test.each([
  ['never got the commit', host([ran('good', 12)]), 'good'],
  ['only previewed it', host([ran('bad', 12, { noop: true }), ran('good', 10)]), 'good'],
  ['fell back from it', host([ran('bad', 12, { commit: 'good', fallback: true, error: {} })]), 'good'],
  ['went back from it', host([ran('bad', 12, { commit: 'good', rolledBack: {}, error: {} })]), 'good'],
  ['refuses it', host([ran('bad', 12, { commit: 'good', heldBack: 'rejected', tipCommit: 'bad' })]), 'good'],
  ['is on it, while a newer one waits', host([ran('newer', 12, { commit: 'bad', heldBack: 'window' })]), 'back'],
  ['is on it, and refused another branch', host([ran('other', 12, { commit: 'bad', heldBack: 'rejected' })]), 'back'],
  [
    'is unhealthy on an earlier one',
    host([ran('good', 12, { fallback: true, health: { ok: false, checks: [{ name: 'web', ok: false }] } })]),
    'back',
  ],
  ['fails on an earlier commit', host([ran('good', 12, { resources: { failed: 1 } })]), 'back'],
  ['is pinned to the branch', host([ran('good', 10)], { pin: { ref: 'master', until: null } }), 'good'],
  ['is pinned to the commit', host([ran('good', 10)], { pin: { ref: 'v2', commit: 'bad', until: null } }), 'good'],
  ['is pinned to an old tag', host([ran('older', '09')], { pin: { ref: 'v1', until: null } }), 'leave'],
  ['has a pin that would end too soon', host([ran('older', '09')], { pin: { ref: 'v1', until: at(15) } }), 'v1'],
  ['has the newest of another repository', host([ran('own', 12)], { repo: 'other' }), 'back'],
  ['has the newest of another branch', host([ran('own', 12, { branch: 'canary' })]), 'back'],
])('the step for a host that %s', (_, other, step) => {
  expect(steps(onBad, other)).toEqual(['back', step]);
});

test('a host whose config the commit broke still tells the others of that commit', () => {
  const hosts = [onBad, host([ran('good', 12)], { repo: 'r' }), host([ran('own', 12)], { repo: 'other' })];
  expect(steps(...withRepos(hosts))).toEqual(['back', 'good', 'back']);
});

test('once the hosts have gone back, asking again takes none further', () => {
  const pinned = { pin: { ref: 'good', until: null } };
  expect(steps(host([ran('good', 13), ...onBad.runs], pinned), host([ran('good', 12)], pinned))).toEqual([
    'leave',
    'leave',
  ]);
});
