import { time } from '../../contract/fields.js';
import { orUndefined } from '../../system/best-effort.js';
import { readIfExists } from '../../system/files/files.js';
import { timeIn } from '../../system/time/duration.js';
import type { Paths } from '../paths.js';
import { KEEP } from './filing.js';

/** The time of the last run that was dropped early, for want of room. */
export function readCutAt(paths: Paths): string | undefined {
  return time.safeParse(orUndefined(() => readIfExists(paths.historyCut))).data;
}

/**
 * From when on no run is missing, given the times of those that are kept, newest first. Runs that changed or failed are
 * kept for longer than the rest.
 */
export function startOfHistory(
  times: readonly string[],
  cutAt: string | undefined,
  onlyEventful: boolean,
): string | undefined {
  const oldest = times.slice(0, KEEP.runs).at(-1);
  const monthAgo = timeIn(-KEEP.eventfulDays * 86_400);
  const start = onlyEventful && times.length >= KEEP.runs ? [oldest, monthAgo].sort()[0] : oldest;
  return cutAt && start && cutAt > start ? cutAt : start;
}
