import { expect, test } from 'vitest';
import { wholeStatusOf } from '../../../../src/operator/fleet/jobs/status.js';
import { isBehind, newestTips } from '../../../../src/operator/fleet/status/behind.js';
import { configWith, firstStatus, pretendHost, ran, statusOn } from '../../../support/pretend-host.js';

const saw = (commit, hour, more = {}) => ran(commit, hour, { tipCommit: commit, ...more });
const host = (lastRun, more = {}) => ({ status: statusOn(lastRun.commit, { lastRun, repo: 'r', ...more }) });
/** The first run is the one that it is judged by. */
const first = (history, config = {}) => ({
  status: firstStatus({ lastRun: history[0] }),
  history,
  config: configWith(config),
});
async function behind(...hosts) {
  const words = await Promise.all(hosts.map((answers) => wholeStatusOf(pretendHost(answers))));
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
  ['is a 1.0.0 that skips through an outage', first([ran('old', 9), ran('old', 11, { wantedCommit: null })])],
  ['is a pinned 1.0.0', first([ran('old', 11, { branchFrom: 'pin' })])],
  ['is an offline 1.0.0', first([ran('old', 11)], { offline: true })],
  ['is a 1.0.0 with a ref', first([ran('old', 11)], { ref: 'v1' })],
  ['is a 1.0.0 that went back', first([ran('old', 11, { branchFrom: 'flag' }), ran('old', 9)])],
])('a host that %s is the one behind, however lately it ran', async (_, late) => {
  expect(await behind(host(saw('new', 10)), late)).toEqual([false, true]);
});

test('a run of 1.0.0 tells of a new tip', async () => {
  expect(await behind(host(saw('old', 10)), first([ran('new', 11, { branchFrom: 'flag' })]))).toEqual([true, false]);
});

test('a skipped run tells that the branch was pushed back', async () => {
  const lastSeen = { branch: 'master', commit: 'a', at: ran('a', 12).startedAt };
  expect(await behind(host(saw('a', 10), { lastSeen }), host(saw('b', 11)))).toEqual([false, true]);
});

test('a run that applied nothing leaves the host where it was', async () => {
  const cutOff = (commit) => host(ran(null, 11, { branch: null }), { current: statusOn(commit).current });
  expect(await behind(host(saw('new', 10)), cutOff('new'), cutOff('old'))).toEqual([false, false, true]);
});
