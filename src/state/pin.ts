import type { Pin } from '../contract/hold.js';
import { hasExpired, newHold, pinState } from '../contract/hold.js';
import { remove, statIfExists } from '../system/files.js';
import { readJson, writeJson } from '../system/json.js';
import { ensureState } from './directories.js';
import type { Paths } from './paths.js';

/** A damaged pin still counts as one: dropping it would undo a rollback. */
export function readPin(paths: Paths): Pin | null {
  const stats = statIfExists(paths.pin);
  if (!stats) return null;
  const pin = readJson(paths.pin, pinState) ?? {
    ref: null,
    by: null,
    at: stats.mtime.toISOString(),
    until: null,
  };
  return hasExpired(pin) ? null : pin;
}

export function writePin(paths: Paths, ref: string, seconds?: number): Pin {
  const pin = { ref, ...newHold(seconds) };
  ensureState(paths);
  writeJson(paths.pin, pin);
  return pin;
}

/** Returns the pin that it ended, if any. */
export function unpin(paths: Paths): Pin | null {
  const was = readPin(paths);
  remove(paths.pin);
  return was;
}
