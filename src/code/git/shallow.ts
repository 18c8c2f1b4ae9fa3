import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../../system/failure.js';
import { hintForRefusal } from './outage.js';

/**
 * How much a fetch is to bring. A new cache takes only commits, and is whole from the first time that it needs history.
 * A whole one is never cut short.
 *
 *   commit    what the refs point to, without what came before
 *   history   that too
 *   name      only the ref, since its commit is in the cache
 */
export type Reach = 'commit' | 'history' | 'name';

export function isShallow(mirror: string): boolean {
  return existsSync(join(mirror, 'shallow'));
}

/** Later fetches name the depth too. Without it, the merge of a branch that began before the cache would bring all history. */
export function depthFlags(mirror: string, reach: Reach, isEmpty: boolean): string[] {
  if (reach === 'history') return isShallow(mirror) ? ['--unshallow'] : [];
  return reach === 'commit' && (isEmpty || isShallow(mirror)) ? ['--depth=1'] : [];
}

/** Whether a fetch that failed in or for a shallow cache may work in a whole one. */
export function needsWholeCache(error: unknown, isEmpty: boolean): boolean {
  if (!(error instanceof Failure) || error.stage !== 'fetch') return false;
  // The second follows a repack that was killed before it had taken the commits that it dropped off the shallow list.
  if (/does not support shallow|(error in object|object not found): unshallow/.test(error.message)) return true;
  // A server can refuse in its own words, and an empty cache has nothing to lose.
  const isUnexplained = error.kind !== 'outage' && !hintForRefusal(error.message);
  return isEmpty && (isUnexplained || /\s(shallow|deepen)\b/i.test(error.message));
}
