import { join } from 'node:path';
import { sweepCredentials } from '../credentials/access.js';
import { clearGitLeftovers } from '../repo/mirror.js';
import type { HeldLock } from '../state/lock/lock.js';
import type { Paths } from '../state/paths.js';
import { foldersToSweep } from '../state/paths.js';
import type { Emit } from '../system/events.js';
import { listDir, remove } from '../system/files.js';
import { bestEffort, orUndefined } from '../system/passed-over.js';
import { isPapply } from '../system/process-table.js';

/** Removes the half-made files and folders of processes that are gone. */
function sweepUnfinished(paths: Paths, emit: Emit): void {
  for (const dir of foldersToSweep(paths)) {
    for (const name of orUndefined(() => listDir(dir)) ?? []) {
      const owner = Number(/\.(\d+)\.tmp$/.exec(name)?.[1]);
      const alive = owner !== process.pid && isPapply(owner);
      if (owner && !alive) bestEffort('clear up after a killed run', emit, () => remove(join(dir, name)));
    }
  }
}

/** Clears up whatever a killed run left. It needs the lock. */
export async function sweep(paths: Paths, { followsCrash }: HeldLock, emit: Emit): Promise<void> {
  await sweepCredentials(paths.keys, emit);
  sweepUnfinished(paths, emit);
  if (!followsCrash) return;
  bestEffort('clear up after a killed run', emit, () => remove(paths.workspace));
  for (const dir of [paths.mirrors, paths.r10kCache]) clearGitLeftovers(dir, emit);
}
