import { basename, dirname } from 'node:path';
import { sweepCredentials } from '../code/git/access.js';
import { clearGitLeftovers } from '../code/git/mirror.js';
import type { Puppet, PuppetPaths } from '../puppet/setup.js';
import { saveKilledRun } from '../state/history/recorder.js';
import { readLedger, updateLedger } from '../state/ledger/store.js';
import { readUndo } from '../state/ledger/undo.js';
import { type Claim, type HeldLock, withLock } from '../state/lock/lock.js';
import { foldersToSweep, type Paths } from '../state/paths.js';
import { sweepScratch } from '../state/scratch.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit, Io } from '../system/events.js';
import { remove } from '../system/files/files.js';
import { abandonedIn } from '../system/files/unfinished.js';
import { undoLink } from './environment-link.js';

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

/** The release of a killed run counts as applied, unless its note shows that Puppet never began. */
function accountForKilledRun(paths: Paths, emit: Emit): void {
  const killed = saveKilledRun(paths, emit);
  const undo = readUndo(paths);
  if (undo) undoLink(undo, paths, emit);
  if (killed || readLedger(paths).inFlight) updateLedger(paths, { kind: 'crashed' }, emit);
}

/** Does `work` as the only run on this machine, after clearing up whatever a killed one left. */
export function withMachineLock<T>(
  { puppet, ...claim }: Claim & { puppet?: Puppet },
  paths: Paths,
  io: Io,
  work: (lock: HeldLock) => Promise<T>,
): Promise<T> {
  return withLock(claim, paths, io, async (lock) => {
    await sweep(paths, lock, io.emit, puppet?.paths);
    accountForKilledRun(paths, io.emit);
    return work(lock);
  });
}
