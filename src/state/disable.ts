import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { type Disabled, type HoldLength, hasExpired, hold, newHold, outlasts } from '../contract/hold.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { ensureDir, readIfExists, remove, statIfExists } from '../system/files/files.js';
import { parseJson, writeJson } from '../system/text/json.js';

/** The agent's own format. It ignores the second key. */
const lockFile = z.object({ disabled_message: z.nullish(z.string()), papply: z.optional(hold) });

/** Reads the agent's disable lock. One that is damaged still disables: somebody meant to stop runs. */
export function readDisabled(file: string): Disabled | null {
  const stats = statIfExists(file);
  if (!stats) return null;
  const content = parseJson(readIfExists(file), lockFile);
  const held = content?.papply ?? {
    by: stats.uid === 0 ? 'root' : `uid ${stats.uid}`,
    at: stats.mtime.toISOString(),
    until: null,
  };
  const reason = content ? (content.disabled_message ?? null) : `the lock file ${file} is damaged`;
  return hasExpired(held) ? null : { ...held, reason, damaged: !content };
}

/** A real agent and MCollective know no expiry, so the file has to go. */
export function clearExpiredDisable(file: string, emit: Emit): void {
  bestEffort(
    'remove the disable that has expired',
    emit,
    () => statIfExists(file) && !readDisabled(file) && remove(file),
  );
}

/** A disable never cuts an earlier one short: one that lasts longer is `kept` as it is. */
export function disable(
  file: string,
  reason: string | undefined,
  term?: HoldLength,
): { disabled: Disabled; was: Disabled | null; kept: boolean } {
  const was = readDisabled(file);
  const held = newHold(term);
  if (was && !was.damaged && outlasts(was, held)) return { disabled: was, was, kept: true };
  const message = reason || 'reason not specified';
  ensureDir(dirname(file), 0o755);
  writeJson(file, { disabled_message: message, papply: held }, 0o644);
  return { disabled: { ...held, reason: message, damaged: false }, was, kept: false };
}

/** Returns the disable that it ended, if any. */
export function enable(file: string): Disabled | null {
  const was = readDisabled(file);
  remove(file);
  return was;
}
