import type { Puppet } from '../puppet/setup.js';
import { fileKilledRun } from '../state/history/recorder.js';
import { enter, readLedger } from '../state/ledger/store.js';
import { readUndo } from '../state/ledger/undo.js';
import type { Claim, HeldLock } from '../state/lock/lock.js';
import { withLock } from '../state/lock/lock.js';
import type { Paths } from '../state/paths.js';
import type { Emit, Io } from '../system/events.js';
import { takeBack } from './publish.js';
import { sweep } from './sweep.js';

/** The release of a killed run counts as applied, unless its note shows that Puppet never began. */
function accountForKilledRun(paths: Paths, emit: Emit): void {
  const killed = fileKilledRun(paths, emit);
  const undo = readUndo(paths);
  if (undo) takeBack(undo, paths, emit);
  if (killed || readLedger(paths).inFlight) enter(paths, { kind: 'crashed' }, emit);
}

/** Does `work` as the only run on this machine, after clearing up whatever a killed one left. */
export function exclusively<T>(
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
