import { existsSync } from 'node:fs';
import { join } from 'node:path';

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
