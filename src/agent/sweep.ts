import { join } from 'node:path';
import { sweepCredentials } from '../credentials/access.js';
import { clearGitLeftovers } from '../repo/mirror.js';
import type { HeldLock } from '../state/lock/lock.js';
import type { Paths } from '../state/paths.js';
import { foldersToSweep } from '../state/paths.js';
import { attempt, listDir, remove } from '../system/files.js';
import { processInfo } from '../system/process-table.js';

/** Removes the half-made files and folders of processes that are gone. */
function sweepUnfinished(paths: Paths): void {
  for (const dir of foldersToSweep(paths)) {
    for (const name of attempt(() => listDir(dir)) ?? []) {
      const owner = Number(/\.(\d+)\.tmp$/.exec(name)?.[1]);
      const alive = owner !== process.pid && processInfo(owner)?.name === process.title;
      if (owner && !alive) attempt(() => remove(join(dir, name)));
    }
  }
}

/** Clears up whatever a killed run left. It needs the lock. */
export async function sweep(paths: Paths, { followsCrash }: HeldLock): Promise<void> {
  await sweepCredentials(paths.keys);
  sweepUnfinished(paths);
  if (!followsCrash) return;
  attempt(() => remove(paths.workspace));
  for (const dir of [paths.mirrors, paths.r10kCache]) attempt(() => clearGitLeftovers(dir));
}
