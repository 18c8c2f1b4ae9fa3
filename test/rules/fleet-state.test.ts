import { expect, test } from 'vitest';
import { tipFinder } from '../../src/rules/fleet-state.js';
import { stateOf } from '../../src/rules/machine-state.js';
import { ran, statusOn } from '../support/pretend-host.js';

const saw = (commit, hour, more = {}) => ran(commit, hour, { tipCommit: commit, ...more });
const host = (lastRun, more = {}) =>
  statusOn(lastRun.commit, { lastRun, repo: 'r', rejected: [], failedRefreshes: [], ...more });
const following = (follows) => ({ evidence: { follows, good: null, failedOn: [] } });

function behind(...statuses) {
  const now = Date.now();
  const tipFor = tipFinder(statuses, now);
  return statuses.map((status) => stateOf(status, { now, tip: tipFor(status), warnAge: 60, criticalAge: 60 }).behind);
}

test('a host is behind when another has seen a newer tip of the same branch of the same repository', () => {
  const others = [host(saw('x', 12, { branch: 'canary' }), following('canary')), host(saw('y', 13), { repo: 'other' })];
  expect(behind(host(saw('old', 10)), host(saw('new', 11)), ...others)).toEqual([true, false, false, false]);
});

test.each([
  ['was pinned, or offline', host(ran('old', 11))],
  ['had a ref', host(saw('old', 11, { branchFrom: 'flag', tipCommit: 'new' }))],
  ['fell back', host(saw('new', 11, { commit: 'old' }))],
  ['holds the tip back', host(saw('new', 11, { commit: 'old', heldBack: 'window' }))],
  ['went back by hand', host(ran('new', 11, { commit: 'old', heldBack: 'rejected' }))],
  ['only previewed the tip', host(saw('new', 11, { outcome: 'pending' }), { current: statusOn('old').current })],
  ['was taken to another branch by hand', host(saw('wip', 11, { branch: 'wip', branchFrom: 'flag' }))],
  ['has a clock that is far ahead', host(saw('old', 11, { startedAt: '2099-01-01T00:00:00Z' }))],
])('a host that %s is the one behind, however lately it ran', (_, late) => {
  expect(behind(host(saw('new', 10)), late)).toEqual([false, true]);
});

test('a skipped run tells that the branch was pushed back', () => {
  const lastSeen = { branch: 'master', commit: 'a', at: ran('a', 12).startedAt };
  expect(behind(host(saw('a', 10), { lastSeen }), host(saw('b', 11)))).toEqual([false, true]);
});

test('a run that applied nothing leaves the host where it was', () => {
  const cutOff = (commit) => host(ran(null, 11, { branch: null }), { current: statusOn(commit).current });
  expect(behind(host(saw('new', 10)), cutOff('new'), cutOff('old'))).toEqual([false, false, true]);
});

test('a no-op machine that has applied the tip, and has drifted since, is not behind', () => {
  expect(behind(host(saw('new', 11, { outcome: 'pending', noop: true })))).toEqual([false]);
});
