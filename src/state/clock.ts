// A clock can be years out, as after a boot with a flat battery. So no run takes its own clock's word for anything that
// cannot be undone: the times of the runs before it must agree.

import type { Hold } from '../contract/hold.js';
import { startOf } from '../contract/run-record.js';
import { DAY } from '../system/time/zone.js';
import { entries, type HistoryKind } from './history/store.js';
import type { Paths } from './paths.js';

/** Nothing is deleted for its age unless it was old enough at each of this many runs. */
const AGREEING_RUNS = 200;
/** More days than this since the last run may as well be a wrong clock. It is twice cron's longest interval. */
const LEAP_DAYS = 14;

/** Newest first, by the order in which they ran. */
function timesOfRuns(paths: Paths, ...kinds: HistoryKind[]): number[] {
  return entries(paths, ...kinds).flatMap(({ id }) => Date.parse(startOf(id)) || []);
}

/** A time that has surely passed. Whatever is deleted for its age is measured from this, and not from now. */
export function settledTime(paths: Paths): number {
  return Math.min(Date.now(), ...timesOfRuns(paths, 'history').slice(0, AGREEING_RUNS));
}

/** Whether a disable or a pin ended so long ago that its file can go. Until then, a corrected clock brings it back. */
export function isLongOver({ until }: Hold, paths: Paths): boolean {
  if (until === null) return false;
  return entries(paths, 'history').length >= AGREEING_RUNS && Date.parse(until) <= settledTime(paths);
}

/** The time by which a disable or a pin is judged: now, unless the machine's own runs put the clock in doubt. */
export function timeFor({ at, until }: Hold, paths: Paths): number {
  const now = Date.now();
  if (until === null) return now;
  const setAt = Date.parse(at);
  const since = [...timesOfRuns(paths, 'history', 'attempts').filter((time) => time > setAt), setAt];
  // A clock that has fallen back to before it was set changes nothing: it is judged as the last run judged it.
  const [clock = setAt, ...earlier] = now < setAt ? since : [now, ...since];
  const last = earlier.find((time) => time <= clock) ?? setAt;
  return clock - last > LEAP_DAYS * DAY ? last : clock;
}
