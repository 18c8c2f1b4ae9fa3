import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { ensureState } from '../../state/directories.js';
import type { Paths } from '../../state/paths.js';
import type { Io } from '../../system/events.js';
import { readIfExists, remove, writeAtomic } from '../../system/files/files.js';
import type { PackageManager } from './package-manager.js';

// A package source is on trial until it has given a Puppet. A broken one would block the package manager, and with
// that the corrected one. The note of it is on disk, so that the next bootstrap can clear up after a kill.

/** Comes before the change. `added` is the path of a new file, or the name of a new package. */
export function beginTrial(paths: Paths, added: string): void {
  ensureState(paths);
  writeAtomic(paths.trialSource, `${added}\n`);
}

export function hasTrialSource(paths: Paths): boolean {
  return existsSync(paths.trialSource);
}

export function keepTrialSource(paths: Paths): void {
  remove(paths.trialSource);
}

/** Takes away the source that is on trial, and says whether there was one. */
export async function removeTrialSource(paths: Paths, manager: PackageManager, io: Io): Promise<boolean> {
  const added = readIfExists(paths.trialSource)?.trim();
  if (!added) return false;
  const isFile = isAbsolute(added);
  if (isFile ? existsSync(added) : await manager.has(added, io)) {
    if (isFile) remove(added);
    else await manager.remove(added, io);
    io.emit('notice', `Removed ${added} again: it provided no Puppet package.`);
  }
  remove(paths.trialSource);
  return true;
}
