import { mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runsOf } from '../../src/agent/health/leftovers.js';
import { newRecord } from '../../src/contract/run-record.js';
import { storedHistory } from '../../src/state/history/find.js';
import { openRunLog } from '../../src/state/history/log.js';
import { saveRun } from '../../src/state/history/save.js';
import { entries } from '../../src/state/history/store.js';
import { pathsIn } from '../../src/state/paths.js';
import { readStatus } from '../../src/state/status.js';
import { scratchDir } from '../support/scratch.js';

const idAt = (daysAgo) =>
  `${new Date(Date.now() - daysAgo * 86_400_000).toISOString().replace(/[-:]|\.\d+/g, '')}-0000`;

/** A state directory whose history holds these runs, oldest first, and then one more. */
function historyAfter(runs, places = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() })) {
  mkdirSync(join(places.stateDir, 'history'));
  for (const [index, { outcome = 'unchanged', daysAgo = 0, megabytes = 0 }] of runs.entries()) {
    const stem = join(places.stateDir, `history/${index + 1}-${outcome}-${idAt(daysAgo)}`);
    for (const type of ['json', 'log']) writeFileSync(`${stem}.${type}`, '');
    truncateSync(`${stem}.log`, megabytes * 2 ** 20);
  }
  saveRun(places, { ...newRecord(), outcome: 'unchanged' }, expect.unreachable);
  return entries(places, 'history').map(({ serial }) => serial);
}

test('it keeps the last 200 runs, and for 30 days those that changed or failed', () => {
  const old = [
    { outcome: 'changed', daysAgo: 31 },
    { outcome: 'changed', daysAgo: 29 },
    { outcome: 'failed', daysAgo: 29 },
    { daysAgo: 1 },
  ];
  const kept = historyAfter([...old, ...Array(199).fill({})]);
  expect(kept).toHaveLength(202);
  expect(kept.slice(-3)).toEqual([5, 3, 2]);
});

test.each([-3000, 40, 3000])('a run whose clock is %i days out erases nothing', (days) => {
  const [changed, quiet] = [{ outcome: 'changed', daysAgo: 10 }, Array(200).fill({})];
  const places = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() });
  historyAfter([changed, ...quiet], places);
  vi.setSystemTime(Date.now() + days * 86_400_000);
  onTestFinished(() => void vi.useRealTimers());
  saveRun(places, { ...newRecord(), outcome: 'unchanged' }, expect.unreachable);
  expect(entries(places, 'history').at(-1)).toMatchObject({ serial: 1, outcome: 'changed' });
});

test('it stays within 100 MB, and notes where it was cut', () => {
  const places = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() });
  expect(historyAfter(Array(5).fill({ outcome: 'failed', megabytes: 30 }), places)).toEqual([6, 5, 4, 3]);
  expect(storedHistory(places, { all: false }).cutAt).toMatch(/^\d{4}-.*Z$/);
});

test('a clock that was ahead does not decide which run is the last', () => {
  expect(historyAfter([{ daysAgo: -400 }])).toEqual([2, 1]);
});

test('attempts on a disabled machine do not hide the commit that waits', () => {
  const places = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() });
  const held = { outcome: 'unchanged', branch: 'main', tipCommit: 'bad', wantedCommit: 'bad', heldBack: 'rejected' };
  for (const run of [held, ...Array(20).fill({ outcome: 'disabled' })])
    saveRun(places, { ...newRecord(), ...run }, expect.unreachable);
  expect(readStatus(places, undefined)).toMatchObject({ waiting: { commit: 'bad' }, lastSeen: { commit: 'bad' } });
});

test('a long log keeps its start and its end', () => {
  const file = join(scratchDir(), 'log');
  const log = openRunLog(file, expect.unreachable);
  for (let line = 0; line < 50_000; line++) log.add(`${line} ${'x'.repeat(100)}`);
  log.close();
  const text = readFileSync(file, 'utf8');
  expect(text.length).toBeLessThan(1_000_000);
  expect(text).toMatch(/^0 x[\s\S]*characters of the log are left out[\s\S]*\n49999 x+\n$/);
});

test('the run that went back to a commit is not counted among what that commit did', () => {
  const places = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() });
  mkdirSync(places.history);
  const own = { ...newRecord(), outcome: 'changed', commit: 'good' };
  const back = { ...newRecord(), commit: 'good', rolledBack: { from: 'bad', to: 'good', leftovers: [] } };
  for (const run of [own, back]) saveRun(places, run, expect.unreachable);
  expect(runsOf('good', places).map(({ id }) => id)).toEqual([own.id]);
});
