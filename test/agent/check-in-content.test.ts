import { expect, test } from 'vitest';
import { recentRuns, statusForStore } from '../../src/agent/check-in/content.js';
import { newRecord } from '../../src/contract/run-record.js';
import { saveRun } from '../../src/state/history/save.js';
import { pathsIn } from '../../src/state/paths.js';
import { timeIn } from '../../src/system/time/duration.js';
import { scratchDir } from '../support/scratch.js';

function after(...runs) {
  const paths = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() });
  const records = runs.map((names, index) => ({
    ...newRecord(),
    startedAt: timeIn(index - runs.length),
    outcome: names.length > 0 ? 'changed' : 'unchanged',
    changes: names.map((resource) => ({ resource, property: null, status: 'success', message: '' })),
  }));
  for (const record of records) saveRun(paths, record, () => {});
  return { ...recentRuns(paths), times: records.map(({ startedAt }) => startedAt) };
}

test('runs that do the same again and again take one place', () => {
  const { runs, runsSince, times } = after(['File[a]'], ['Exec[b]'], [], ['Exec[b]'], ['Exec[b]']);

  expect(runs).toMatchObject([
    { changed: ['Exec[b]'], startedAt: times[4], repeats: { count: 3, since: times[1] } },
    { changed: ['File[a]'] },
  ]);
  expect(runsSince).toBeNull();
});

test('a story that is too long says what it leaves out', () => {
  const many = (run) => Array.from({ length: 250 }, (_, index) => `File[/${run}/${index}/${'x'.repeat(200)}]`);

  const { runs, runsSince, times } = after(many(1), many(2), many(3), many(4));

  expect(runs.map(({ changed, unlisted }) => [changed.length, unlisted])).toEqual([
    [200, 50],
    [200, 50],
  ]);
  expect(runsSince).toBe(times[2]);
});

test('a full disk is named as the cause, and its message stays at home', () => {
  const error = {
    stage: 'release',
    kind: 'disk',
    message: 'ENOSPC: no space left on device, write /secret',
    hint: null,
  };
  const status = statusForStore({ lastWholeRun: { ...newRecord(), error }, rejected: [] });

  expect(status.lastWholeRun.error.message).toBe('Its disk is full, or takes no writes.');
});

test("a classifier's own trouble with a file is not told as a full disk", () => {
  const error = { stage: 'classify', message: 'node.rb: Permission denied (Errno::EACCES)', hint: null };
  const status = statusForStore({ lastWholeRun: { ...newRecord(), error }, rejected: [] });

  expect(status.lastWholeRun.error.message).toBe('The classifier failed.');
});
