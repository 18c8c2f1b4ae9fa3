import { join } from 'node:path';
import { sweepCredentials } from '../credentials/access.js';
import { workspaceDir } from '../puppet/workspace.js';
import { clearGitLeftovers } from '../repo/mirror.js';
import type { HeldLock } from '../state/lock/lock.js';
import type { Places } from '../state/paths.js';
import { attempt, listDir, remove } from '../system/files.js';
import { processInfo } from '../system/process-table.js';

/** Removes the half-made files and folders of processes that are gone. */
function sweepUnfinished({ stateDir, runDir }: Places): void {
  const dirs = ['', 'git', 'releases', 'environments', 'history', 'attempts', 'cache'].map((name) =>
    join(stateDir, name),
  );
  for (const dir of [...dirs, runDir]) {
    for (const name of attempt(() => listDir(dir)) ?? []) {
      const owner = Number(/\.(\d+)\.tmp$/.exec(name)?.[1]);
      const alive = owner !== process.pid && processInfo(owner)?.name === process.title;
      if (owner && !alive) attempt(() => remove(join(dir, name)));
    }
  }
}

/** Clears up whatever a killed run left. It needs the lock. */
export async function sweep(places: Places, { followsCrash }: HeldLock): Promise<void> {
  await sweepCredentials(places.runDir);
  sweepUnfinished(places);
  if (!followsCrash) return;
  attempt(() => remove(workspaceDir(places.runDir)));
  for (const name of ['git', 'cache/r10k']) attempt(() => clearGitLeftovers(join(places.stateDir, name)));
}
