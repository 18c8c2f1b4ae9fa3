import { closeSync, constants, lstatSync, mkdtempSync, openSync, realpathSync, renameSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { bestEffort, orUndefined } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { errorCode } from '../system/failure.js';
import { namesIn, remove } from '../system/files/files.js';
import { keyOf } from '../system/hash.js';
import { exec } from '../system/process/process.js';
import { secondsSince } from '../system/time/duration.js';

const PREFIX = 'papply-scratch-';
/** A checkout can be too large for a /tmp that is in memory. */
const ON_DISK = '/var/tmp';
/** For a plaintext, where the system has it. */
const IN_MEMORY = '/dev/shm';
/** Longer than any command works. */
const WEEK = 7 * 86_400;

/** A private folder for a command that takes no lock, and must leave the state alone. */
function makeScratch(inMemory: boolean): string {
  const inside = (parent: string): string => mkdtempSync(join(parent, PREFIX));
  const preferred = inMemory ? IN_MEMORY : !process.env.TMPDIR && ON_DISK;
  return (preferred && orUndefined(() => inside(preferred))) || inside(tmpdir());
}

/**
 * A named pipe that the folder's command holds open, so the kernel knows whether that still lives. A pid means nothing
 * in another container, and a Mac has neither /proc nor flock. Only one host's kernel knows, hence the name.
 */
function pipeIn(dir: string): string {
  return join(dir, `.in-use-${keyOf(hostname())}`);
}

/** Returns the descriptor to hold, unless the file system has no pipes. */
async function markInUse(dir: string): Promise<number | undefined> {
  // It gets its name once it is open, or a sweep could come in between.
  const unopened = `${pipeIn(dir)}.new`;
  await exec('mkfifo', [unopened]);
  const fd = orUndefined(() => openSync(unopened, constants.O_RDONLY | constants.O_NONBLOCK));
  if (fd !== undefined) renameSync(unopened, pipeIn(dir));
  return fd;
}

function isAbandoned(dir: string): boolean {
  const stats = lstatSync(dir);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) return false;
  try {
    closeSync(openSync(pipeIn(dir), constants.O_WRONLY | constants.O_NONBLOCK));
    return false;
  } catch (error) {
    // ENXIO says that nobody holds the pipe. Without one to ask, only the folder's age tells.
    return errorCode(error) === 'ENXIO' || secondsSince(stats.mtime.toISOString()) > WEEK;
  }
}

/** The pipe goes last. After a kill half way, the next sweep would otherwise leave the rest for a week. */
function removeScratch(dir: string): void {
  for (const path of namesIn(dir).map((name) => join(dir, name))) if (path !== pipeIn(dir)) remove(path);
  remove(dir);
}

/** Removes those of this user's commands that were killed. */
export function sweepScratch(emit: Emit): void {
  for (const parent of new Set([ON_DISK, IN_MEMORY, tmpdir()])) {
    for (const name of namesIn(parent)) {
      const dir = join(parent, name);
      if (name.startsWith(PREFIX) && orUndefined(() => isAbandoned(dir)))
        bestEffort('clear up after a killed command', emit, () => removeScratch(dir));
    }
  }
}

/** Gives `work` such a folder, by its real path. */
export async function withScratch<T>(
  emit: Emit,
  work: (dir: string) => Promise<T>,
  { inMemory = false } = {},
): Promise<T> {
  sweepScratch(emit);
  const dir = realpathSync(makeScratch(inMemory));
  let held: number | undefined;
  try {
    held = await markInUse(dir);
    return await work(dir);
  } finally {
    removeScratch(dir);
    if (held !== undefined) closeSync(held);
  }
}
