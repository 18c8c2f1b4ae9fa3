import { renameSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { type Disabled, type HoldLength, hasExpired, hold, newHold, outlasts } from '../contract/hold.js';
import { ensureDir, readIfExists, remove, statIfExists } from '../system/files/files.js';
import { parseJson, writeJson } from '../system/text/json.js';
import { timeFor } from './clock.js';
import { endedFiles, forgetLongOver, revivedFile, setAside } from './ended.js';
import type { Paths } from './paths.js';

/** The agent's own format. It ignores the second key. */
const lockFile = z.object({ disabled_message: z.nullish(z.string()), papply: z.optional(hold) });

/** One that is damaged still disables: somebody meant to stop runs. */
function readLock(file: string | undefined): Disabled | null {
  const stats = file && statIfExists(file);
  if (!stats) return null;
  const content = parseJson(readIfExists(file), lockFile);
  const held = content?.papply ?? {
    by: stats.uid === 0 ? 'root' : `uid ${stats.uid}`,
    at: stats.mtime.toISOString(),
    until: null,
  };
  const reason = content ? (content.disabled_message ?? null) : `the lock file ${file} is damaged`;
  return { ...held, reason, damaged: !content };
}

function inForce(file: string, paths: Paths): Disabled | null {
  const lock = readLock(file);
  return lock && !hasExpired(lock, timeFor(lock, paths)) ? lock : null;
}

/** Reads the agent's disable lock. */
export function readDisabled(file: string, paths: Paths): Disabled | null {
  return inForce(file, paths) ?? readLock(revivedFile(file, readLock));
}

/** One whose time is up, and whose file no run has yet set aside. */
export function readLapsed(file: string, paths: Paths): Disabled | null {
  return readDisabled(file, paths) ? null : readLock(file);
}

/** A real agent and MCollective know no expiry, so their file must be there just while the disable is in force. */
export function syncDisableLock(file: string, paths: Paths): void {
  if (inForce(file, paths)) return;
  const ended = readLock(file);
  const revived = revivedFile(file, readLock);
  if (ended) setAside(file, ended);
  if (revived) renameSync(revived, file);
  forgetLongOver(file, readLock, paths);
}

/** A disable never cuts an earlier one short: one that lasts longer is `kept` as it is. */
export function disable(
  file: string,
  paths: Paths,
  reason: string | undefined,
  term?: HoldLength,
): { disabled: Disabled; was: Disabled | null; kept: boolean } {
  syncDisableLock(file, paths);
  const was = readDisabled(file, paths);
  const held = newHold(term);
  if (was && !was.damaged && outlasts(was, held)) return { disabled: was, was, kept: true };
  const message = reason || 'reason not specified';
  ensureDir(dirname(file), 0o755);
  // It holds only because the clock is in doubt, so the new one may not outlast it after all.
  if (was && hasExpired(was)) setAside(file, was);
  writeJson(file, { disabled_message: message, papply: held }, 0o644);
  return { disabled: { ...held, reason: message, damaged: false }, was, kept: false };
}

/** Returns the disable that it ended, if any. */
export function enable(file: string, paths: Paths): Disabled | null {
  const was = readDisabled(file, paths);
  for (const each of [...endedFiles(file), file]) remove(each);
  return was;
}
