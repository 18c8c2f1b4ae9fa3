import { expect, test } from 'vitest';
import { sightingsIn } from '../../../../src/operator/fleet/jobs/status.js';
import { isBehind, newestTips } from '../../../../src/operator/fleet/status/behind.js';
import { ran, statusOn } from '../../../support/pretend-host.js';

const saw = (commit, hour, more = {}) => ran(commit, hour, { tipCommit: commit, ...more });
const host = (lastRun, more = {}) => ({ status: statusOn(lastRun.commit, { lastRun, repo: 'r', ...more }) });
async function behind(...hosts) {
  const words = hosts.map(({ status }) => ({ status, sightings: sightingsIn(status) }));
  return words.map(({ status }) => isBehind(status, newestTips(words)));
}

test('a host is behind when another has seen a newer tip of the same branch of the same repository', async () => {
  const others = [host(saw('x', 12, { branch: 'canary' })), host(saw('y', 13), { repo: 'other' })];
  expect(await behind(host(saw('old', 10)), host(saw('new', 11)), ...others)).toEqual([true, false, false, false]);
});

test.each([
  ['was pinned, or offline', host(ran('old', 11))],
  ['had a ref', host(saw('old', 11, { branchFrom: 'flag', tipCommit: 'new' }))],
  ['fell back', host(saw('new', 11, { commit: 'old' }))],
  ['holds the tip back', host(saw('new', 11, { commit: 'old', heldBack: 'window' }))],
  ['went back by hand', host(ran('new', 11, { commit: 'old', heldBack: 'rejected' }))],
  ['only previewed the tip', host(saw('new', 11, { outcome: 'pending' }))],
  ['has a clock that is far ahead', host(saw('old', 11, { startedAt: '2099-01-01T00:00:00Z' }))],
])('a host that %s is the one behind, however lately it ran', async (_, late) => {
  expect(await behind(host(saw('new', 10)), late)).toEqual([false, true]);
});

test('a skipped run tells that the branch was pushed back', async () => {
  const lastSeen = { branch: 'master', commit: 'a', at: ran('a', 12).startedAt };
  expect(await behind(host(saw('a', 10), { lastSeen }), host(saw('b', 11)))).toEqual([false, true]);
});

test('a run that applied nothing leaves the host where it was', async () => {
  const cutOff = (commit) => host(ran(null, 11, { branch: null }), { current: statusOn(commit).current });
  expect(await behind(host(saw('new', 10)), cutOff('new'), cutOff('old'))).toEqual([false, false, true]);
});
