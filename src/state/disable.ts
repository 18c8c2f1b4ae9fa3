import { renameSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { type Disabled, type HoldLength, hasExpired, hold, newHold, outlasts } from '../contract/hold.js';
import { ensureDir, readIfExists, remove, statIfExists } from '../system/files/files.js';
import { parseJson, writeJson } from '../system/text/json.js';
import { isLongOver, timeFor } from './clock.js';
import type { Paths } from './paths.js';

/** The agent's own format. It ignores the second key. */
const lockFile = z.object({ disabled_message: z.nullish(z.string()), papply: z.optional(hold) });

/** Where a disable that has ended waits, in case the clock was wrong. */
const endedFile = (file: string): string => `${file}.ended`;

/** One that is damaged still disables: somebody meant to stop runs. */
function readLock(file: string): Disabled | null {
  const stats = statIfExists(file);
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

/** One that has ended is back only while the clock shows a time within it. */
function revived(file: string): Disabled | null {
  const ended = readLock(endedFile(file));
  return ended && Date.parse(ended.at) <= Date.now() && !hasExpired(ended) ? ended : null;
}

/** Reads the agent's disable lock. */
export function readDisabled(file: string, paths: Paths): Disabled | null {
  return inForce(file, paths) ?? revived(file);
}

/** A real agent and MCollective know no expiry, so their file must be there just while the disable is in force. */
export function syncDisableLock(file: string, paths: Paths): void {
  if (inForce(file, paths)) return;
  const aside = endedFile(file);
  const ended = readLock(aside);
  if (revived(file)) renameSync(aside, file);
  else if (statIfExists(file)) renameSync(file, aside);
  else if (ended && isLongOver(ended, paths)) remove(aside);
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
  writeJson(file, { disabled_message: message, papply: held }, 0o644);
  return { disabled: { ...held, reason: message, damaged: false }, was, kept: false };
}

/** Returns the disable that it ended, if any. */
export function enable(file: string, paths: Paths): Disabled | null {
  const was = readDisabled(file, paths);
  remove(endedFile(file));
  remove(file);
  return was;
}
