import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { settledTime } from '../../state/clock.js';
import type { Paths } from '../../state/paths.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { listDir, remove } from '../../system/files/files.js';
import { DAY } from '../../system/time/zone.js';
import { clearGitLeftovers, isDamaged } from '../git/mirror.js';

const UNUSED_CACHE_DAYS = 60;

const CORRUPT = /not a git repository|corrupt|is empty|bad object|\.lock'|could not lock/i;
/** All that r10k says of a cache that has lost its objects. It says the same of a typo, so the check is a quick one. */
const UNRESOLVED = /resolve desired ref|unresolvable/;

const entriesOf = (cache: string): string[] => listDir(cache).map((name) => join(cache, name));

/** r10k checks these itself. */
const holdsTarballs = (entry: string): boolean => basename(entry) === 'tarball' || existsSync(join(entry, 'tarball'));

export function dropUnused(paths: Paths): void {
  const settled = settledTime(paths);
  for (const entry of entriesOf(paths.r10kCache)) {
    const touched = [entry, join(entry, 'FETCH_HEAD')].map((path) => orUndefined(() => statSync(path).mtimeMs) ?? 0);
    if (settled - Math.max(...touched) > UNUSED_CACHE_DAYS * DAY) remove(entry);
  }
}

/** After r10k has failed with this `output`, removes stale locks and damaged git caches. Says if there were any. */
export async function repairCaches(cache: string, output: string, io: Io): Promise<boolean> {
  if (!CORRUPT.test(output) && !UNRESOLVED.test(output)) return false;
  const flags = CORRUPT.test(output) ? [] : ['--connectivity-only'];
  let repaired = clearGitLeftovers(cache, io.emit);
  for (const entry of entriesOf(cache)) {
    if (holdsTarballs(entry) || !(await isDamaged(entry, io, flags))) continue;
    io.emit('warning', `r10k's cache ${entry} is damaged, so it is being fetched again.`);
    remove(entry);
    repaired = true;
  }
  return repaired;
}
