import { basename, dirname } from 'node:path';
import { sweepCredentials } from '../code/git/access.js';
import { clearGitLeftovers } from '../code/git/mirror.js';
import type { PuppetPaths } from '../puppet/setup.js';
import type { HeldLock } from '../state/lock/lock.js';
import type { Paths } from '../state/paths.js';
import { foldersToSweep } from '../state/paths.js';
import { sweepScratch } from '../state/scratch.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { remove } from '../system/files/files.js';
import { abandonedIn } from '../system/files/unfinished.js';

function sweepUnfinished(dir: string, emit: Emit, of?: string): void {
  for (const path of abandonedIn(dir, of)) bestEffort('clear up after a killed run', emit, () => remove(path));
}

/** Clears up what needs no lock: the keys, connections and scratch folders of commands that were killed. */
export async function sweepWithoutLock(paths: Paths, emit: Emit): Promise<void> {
  await sweepCredentials(paths.keys, emit);
  sweepScratch(emit);
}

/** Clears up whatever a killed run left. It needs the lock. */
export async function sweep(paths: Paths, { followsCrash }: HeldLock, emit: Emit, agent?: PuppetPaths): Promise<void> {
  await sweepWithoutLock(paths, emit);
  for (const dir of foldersToSweep(paths)) sweepUnfinished(dir, emit);
  // The agent's folders are not papply's own, so only the files that it writes there count.
  for (const file of Object.values(agent ?? {})) sweepUnfinished(dirname(file), emit, basename(file));
  // Always, since a power loss leaves no sign of a crash.
  clearGitLeftovers(paths.mirrors, emit);
  if (!followsCrash) return;
  bestEffort('clear up after a killed run', emit, () => remove(paths.workspace));
  clearGitLeftovers(paths.r10kCache, emit);
}
