import { copyFileSync, existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { ensureRunDir } from '../state/directories.js';
import { type Paths, pathsIn } from '../state/paths.js';
import { withScratch } from '../state/scratch.js';
import { orUndefined } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { statIfExists } from '../system/files/files.js';

/** Keys stay in the run directory, as in a run. Returns what takes it away again, if it was not there and is empty. */
function borrowRunDir(paths: Paths): () => void {
  if (statIfExists(paths.runDir)) return () => {};
  const top = mkdirSync(dirname(paths.runDir), { recursive: true, mode: 0o700 }) ?? paths.runDir;
  ensureRunDir(paths);
  return () => {
    for (let dir = paths.runDir; dir.length >= top.length; dir = dirname(dir)) orUndefined(() => rmdirSync(dir));
  };
}

/** Gives `work` a state directory that is gone when it ends. It starts with the host keys of the real one. */
export async function withScratchState<T>(paths: Paths, emit: Emit, work: (scratch: Paths) => Promise<T>): Promise<T> {
  const giveBack = borrowRunDir(paths);
  return withScratch(emit, (stateDir) => {
    const scratch = pathsIn({ stateDir, runDir: paths.runDir });
    if (existsSync(paths.knownHosts)) copyFileSync(paths.knownHosts, scratch.knownHosts);
    return work(scratch);
  }).finally(giveBack);
}
