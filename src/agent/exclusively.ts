import type { Puppet } from '../puppet/setup.js';
import type { Claim, HeldLock } from '../state/lock/lock.js';
import { withLock } from '../state/lock/lock.js';
import type { Paths } from '../state/paths.js';
import type { Io } from '../system/events.js';
import { accountForKilledRun } from './publish.js';
import { sweep } from './sweep.js';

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
