import { copyFileSync, existsSync, lstatSync, mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ensureRunDir } from '../../state/directories.js';
import type { Paths } from '../../state/paths.js';
import { pathsIn } from '../../state/paths.js';
import type { Emit } from '../../system/events.js';
import { remove, statIfExists } from '../../system/files.js';
import { bestEffort, orUndefined } from '../../system/passed-over.js';
import { isPapply } from '../../system/process-table.js';
import { namesIn } from './look.js';

const PREFIX = 'papply-doctor-';

/** /var/tmp first: a checkout can be too large for a /tmp that is in memory. */
function makeScratch(emit: Emit): string {
  const inside = (parent: string): string => {
    for (const name of namesIn(parent).filter((each) => each.startsWith(PREFIX))) {
      const abandoned = !isPapply(Number.parseInt(name.slice(PREFIX.length), 10));
      if (abandoned)
        bestEffort(
          'clear up after a killed doctor',
          emit,
          () => lstatSync(join(parent, name)).uid === process.getuid?.() && remove(join(parent, name)),
        );
    }
    return mkdtempSync(join(parent, `${PREFIX}${process.pid}-`));
  };
  return (process.env.TMPDIR ? undefined : orUndefined(() => inside('/var/tmp'))) ?? inside(tmpdir());
}

/** Keys stay in the run directory, as in a run. Returns what takes it away again, if it was not there and is empty. */
function borrowRunDir(paths: Paths): () => void {
  if (statIfExists(paths.runDir)) return () => {};
  const top = mkdirSync(dirname(paths.runDir), { recursive: true, mode: 0o700 }) ?? paths.runDir;
  ensureRunDir(paths);
  return () => {
    for (let dir = paths.runDir; dir.length >= top.length; dir = dirname(dir)) orUndefined(() => rmdirSync(dir));
  };
}

/** Lends `work` a state directory that is gone when it ends. It starts with the host keys of the real one. */
export async function withScratchState<T>(paths: Paths, emit: Emit, work: (scratch: Paths) => Promise<T>): Promise<T> {
  const giveBack = borrowRunDir(paths);
  let scratch: string | undefined;
  try {
    scratch = makeScratch(emit);
    const lent = pathsIn({ stateDir: scratch, runDir: paths.runDir });
    if (existsSync(paths.knownHosts)) copyFileSync(paths.knownHosts, lent.knownHosts);
    return await work(lent);
  } finally {
    if (scratch) remove(scratch);
    giveBack();
  }
}
