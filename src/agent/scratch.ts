import { copyFileSync, existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { tryGit } from '../code/git/git.js';
import { mirrorOf } from '../code/git/mirror.js';
import { ensureRunDir } from '../state/directories.js';
import type { Paths } from '../state/paths.js';
import { pathsIn } from '../state/paths.js';
import { withScratch } from '../state/scratch.js';
import { orUndefined } from '../system/best-effort.js';
import type { Emit, Io } from '../system/events.js';
import { remove, statIfExists } from '../system/files/files.js';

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

/** Reads the real cache in place, so that only what is new is downloaded. */
export async function borrowCache(origin: string, real: Paths, scratch: Paths, io: Io): Promise<void> {
  const [from, to] = [mirrorOf(real.mirrors, origin), mirrorOf(scratch.mirrors, origin)];
  if (!existsSync(from)) return;
  if (!(await tryGit(['clone', '--quiet', '--mirror', '--shared', '--template=', '--', from, to], { io })).ok)
    remove(to);
}
