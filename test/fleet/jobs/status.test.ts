import { expect, test } from 'vitest';
import { markBehind } from '../../../src/fleet/jobs/status.js';

const ran = (host, commit, hour, more = {}) => ({
  host,
  run: { branch: 'master', commit, wantedCommit: commit, startedAt: `2026-12-25T${hour}:00:00Z`, ...more },
});
const behind = (...results) => markBehind(results).flatMap((result) => (result.behind ? result.host : []));

test('a host is behind when another has seen a newer commit on its branch', () => {
  expect(behind(ran('a', 'old', 10), ran('b', 'new', 11), ran('c', 'other', 12, { branch: 'canary' }))).toEqual(['a']);
});

test('a pinned host does not decide what is newest, however lately it ran', () => {
  expect(behind(ran('a', 'new', 10), ran('b', 'old', 11, { branchFrom: 'pin' }))).toEqual(['b']);
});

test('a host that fell back, or only previewed the commit, is behind', () => {
  const results = [ran('a', 'old', 10, { wantedCommit: 'new' }), ran('b', 'new', 11, { outcome: 'pending' })];
  expect(behind(...results)).toEqual(['a', 'b']);
});
