import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { dropUnused } from '../../src/code/release/r10k-cache.js';
import { runId } from '../../src/contract/run-record.js';
import { disable, enable, readDisabled, syncDisableLock } from '../../src/state/disable.js';
import { endedFiles } from '../../src/state/ended.js';
import { pathsIn } from '../../src/state/paths.js';
import { forgetEndedPin, readPin, unpin, writePin } from '../../src/state/pin.js';
import { scratchDir } from '../support/scratch.js';

const DAY = 86_400;
const START = Date.now();
const goTo = (day) => vi.setSystemTime(START + day * DAY * 1000);
afterEach(() => vi.useRealTimers());

/** A machine that is disabled and pinned from day 0 until day 5. */
function heldMachine() {
  const paths = pathsIn({ stateDir: scratchDir(), runDir: scratchDir() });
  const lock = join(scratchDir(), 'agent_disabled.lock');
  goTo(0);
  disable(lock, paths, 'Holidays', 5 * DAY);
  writePin(paths, { ref: 'v1', kind: 'tag' }, 5 * DAY);
  mkdirSync(paths.history, { recursive: true });
  let serial = 0;
  const recordRun = () => writeFileSync(join(paths.history, `${++serial}-unchanged-${runId()}.json`), '');
  /** Whether a run on that day is held. The disable, the agent's own file and the pin must agree. */
  const isHeldOn = (day) => {
    goTo(day);
    syncDisableLock(lock, paths);
    forgetEndedPin(paths);
    const held = readDisabled(lock, paths) !== null;
    expect([existsSync(lock), readPin(paths) !== null]).toEqual([held, held]);
    recordRun();
    return held;
  };
  return { paths, lock, isHeldOn, recordRun };
}

test.each([
  ['ends on time', [1, 4.9, 5.1], [true, true, false]],
  ['ends on time with weekly runs', [7], [false]],
  ['outlasts one run that is a month ahead', [1, 31, 2, 6], [true, true, true, false]],
  ['outlasts each of two such runs, with a right one between', [31, 1, 31], [true, true, true]],
  ['ends at the second run of a machine that was off for a month', [31, 31.01], [true, false]],
  ['is back after a run that was a little ahead', [4, 6, 4.1], [true, false, true]],
  ['is back after several runs that were years ahead', [900, 900, 901, 1], [true, false, false, true]],
  ['outlasts runs that are years behind', [1, -3000, -3000, 2, 6], [true, true, true, true, false]],
  ['outlasts a run that is ahead, and then one that is behind', [31, -3000, 1], [true, true, true]],
  ['is not revived by runs that are years behind', [6, -3000, -3000, 7], [false, false, false, false]],
])('a disable or a pin %s', (_, days, held) => {
  expect(days.map(heldMachine().isHeldOn)).toEqual(held);
});

test('what ended under a clock that was ahead stays ended when the runs of that time are no longer kept', () => {
  const { paths, isHeldOn } = heldMachine();
  expect([6, -900].map(isHeldOn)).toEqual([false, false]);
  for (const name of readdirSync(paths.history)) rmSync(join(paths.history, name));
  expect(isHeldOn(-899)).toBe(false);
});

test.each([6, 900])('it is back after a second one began and ended under a clock that showed day %d', (day) => {
  const { paths, lock, isHeldOn } = heldMachine();
  goTo(day);
  disable(lock, paths, 'Reboot', 600);
  writePin(paths, { ref: 'v2', kind: 'tag' }, 600);
  expect([day + 0.1, 1].map(isHeldOn)).toEqual([false, true]);
  expect([readDisabled(lock, paths)?.reason, readPin(paths)?.ref]).toEqual(['Holidays', 'v1']);
  enable(lock, paths);
  unpin(paths);
  expect(isHeldOn(2)).toBe(false);
});

test('a disable that was ended by hand does not come back with the right clock', () => {
  const { paths, lock, isHeldOn } = heldMachine();
  isHeldOn(6);
  enable(lock, paths);
  goTo(1);
  expect(readDisabled(lock, paths)).toBeNull();
});

test('their files go once 200 runs agree that they have ended, but not a pin that still has to resume', () => {
  const { paths, lock, isHeldOn, recordRun } = heldMachine();
  const left = () => [endedFiles(lock).length > 0, existsSync(paths.pin)];
  isHeldOn(6);
  for (let run = 2; run < 200; run++) recordRun();
  isHeldOn(6);
  expect(left()).toEqual([true, true]);
  isHeldOn(6);
  expect(left()).toEqual([false, false]);

  goTo(0);
  writePin(paths, { ref: 'lasting' });
  writePin(paths, { ref: 'brief' }, DAY);
  goTo(6);
  forgetEndedPin(paths);
  expect(readPin(paths)?.ref).toBe('lasting');
});

test("r10k's cache goes only when the runs agree that it is long unused", () => {
  const { paths, recordRun } = heldMachine();
  const cache = join(paths.r10kCache, 'module');
  mkdirSync(cache, { recursive: true });
  recordRun();
  goTo(400);
  for (let run = 1; run <= 200; run++) {
    dropUnused(paths);
    expect(existsSync(cache)).toBe(true);
    recordRun();
  }
  dropUnused(paths);
  expect(existsSync(cache)).toBe(false);
});
