import { expect, test } from 'vitest';
import { isBehind, newestTips } from '../../../src/fleet/jobs/behind.js';

const ran = (commit, hour, more = {}) => ({
  branch: 'master',
  branchFrom: 'config',
  commit,
  wantedCommit: commit,
  tipCommit: commit,
  startedAt: `2026-12-25T${hour}:00:00Z`,
  ...more,
});
const ranOn100 = (commit, hour, more = {}) => ran(commit, hour, { tipCommit: undefined, ...more });
/** The first run is the one that the host is judged by. */
const host = (runs, config = {}, current?) => ({ runs: [runs].flat(), config: { repo: 'r', ...config }, current });
const behind = (...hosts) =>
  hosts.map(({ config, runs, current }) => isBehind(newestTips(hosts), config, runs[0], current));

test('a host is behind when another has seen a newer tip of the same branch of the same repository', () => {
  const others = [host(ran('x', 12, { branch: 'canary' })), host(ran('y', 13), { repo: 'other' })];
  expect(behind(host(ran('old', 10)), host(ran('new', 11)), ...others)).toEqual([true, false, false, false]);
});

test.each([
  ['was pinned, or offline', host(ran('old', 11, { tipCommit: null }))],
  ['had a ref', host(ran('old', 11, { branchFrom: 'flag', tipCommit: 'new' }))],
  ['skips through an outage', host([ran('old', '09'), ran('old', 11, { tipCommit: null, wantedCommit: null })])],
  ['fell back', host(ran('new', 11, { commit: 'old' }))],
  ['holds the tip back', host(ran('new', 11, { commit: 'old', heldBack: 'window' }))],
  ['went back by hand', host(ran('new', 11, { commit: 'old', heldBack: 'rejected', tipCommit: null }))],
  ['only previewed the tip', host(ran('new', 11, { outcome: 'pending' }))],
  ['is a pinned 1.0.0', host(ranOn100('old', 11, { branchFrom: 'pin' }))],
  ['is an offline 1.0.0', host(ranOn100('old', 11), { offline: true })],
  ['is a 1.0.0 with a ref', host(ranOn100('old', 11), { refFrom: 'file' })],
  ['is a 1.0.0 that went back', host([ranOn100('old', 11, { branchFrom: 'flag' }), ranOn100('old', '09')])],
])('a host that %s is the one behind, however lately it ran', (_, late) => {
  expect(behind(host(ran('new', 10)), late)).toEqual([false, true]);
});

test('a run of 1.0.0 tells of a new tip', () => {
  expect(behind(host(ran('old', 10)), host(ranOn100('new', 11, { branchFrom: 'flag' })))).toEqual([true, false]);
});

test('a skipped run tells that the branch was pushed back', () => {
  expect(behind(host([ran('a', 10), ran('a', 12)]), host(ran('b', 11)))).toEqual([false, true]);
});

test('a run that applied nothing leaves the host where it was', () => {
  const cutOff = (commit) => host(ran(null, 11, { branch: null }), {}, { branch: 'master', commit });
  expect(behind(host(ran('new', 10)), cutOff('new'), cutOff('old'))).toEqual([false, false, true]);
});
