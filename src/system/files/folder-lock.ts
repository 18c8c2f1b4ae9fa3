// A lock for an operator's checkout. It is made of empty folders, since a Mac has no flock, and git does not see those.
import { mkdirSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from '../best-effort.js';
import { errorCode } from '../failure.js';
import { keyOf } from '../hash.js';
import { secondsSince, sleep } from '../time/duration.js';
import { listDir, remove, statIfExists } from './files.js';

/** `.papply-lock.PLACE.PID`, where a pid means something only in its place: one host, and one container. */
const CLAIM = /^\.papply-lock\.(\w+)\.(\d+)$/;
/** A lock is held only while a file is rewritten, so one of this many seconds was left by a crash. */
const STALE_SECONDS = 30;

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return errorCode(error) === 'ESRCH';
  }
}

/** Whether another process claims `dir`. It removes the claims of those that were killed. */
function hasRival(dir: string, here: string): boolean {
  const rivals = listDir(dir).filter((name) => {
    const [, place, pid] = CLAIM.exec(name) ?? [];
    if (!pid || (place === here && Number(pid) === process.pid)) return false;
    const made = statIfExists(join(dir, name))?.mtime.toISOString();
    if (!made) return false;
    const isLeftOver = (place === here && hasEnded(Number(pid))) || Math.abs(secondsSince(made)) > STALE_SECONDS;
    if (isLeftOver) remove(join(dir, name));
    return !isLeftOver;
  });
  return rivals.length > 0;
}

/** Does `work`, one process at a time. Each makes its claim before it looks for others, so two never both see none. */
export async function withFolderLock(dir: string, signal: AbortSignal, work: () => void): Promise<void> {
  const here = keyOf(
    hostname(),
    orUndefined(() => readlinkSync('/proc/self/ns/pid')),
  );
  const claim = join(dir, `.papply-lock.${here}.${process.pid}`);
  for (;;) {
    remove(claim);
    mkdirSync(claim);
    try {
      if (!hasRival(dir, here)) return work();
    } finally {
      remove(claim);
    }
    await sleep(Math.random() * 0.1, signal);
  }
}
