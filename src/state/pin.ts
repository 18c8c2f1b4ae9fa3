import { join } from 'node:path';
import type { Pin } from '../contract/hold.js';
import { hasExpired, newHold, pinState } from '../contract/hold.js';
import { remove, statIfExists } from '../system/files.js';
import { readJson, writeJson } from '../system/json.js';
import { ensureState } from './directories.js';
import type { Places } from './paths.js';

export function pinFile(stateDir: string): string {
  return join(stateDir, 'pin.json');
}

/** A damaged pin still counts as one: dropping it would undo a rollback. */
export function readPin(stateDir: string): Pin | null {
  const stats = statIfExists(pinFile(stateDir));
  if (!stats) return null;
  const pin = readJson(pinFile(stateDir), pinState) ?? {
    ref: null,
    by: null,
    at: stats.mtime.toISOString(),
    until: null,
  };
  return hasExpired(pin) ? null : pin;
}

export function writePin(places: Places, ref: string, seconds?: number): Pin {
  const pin = { ref, ...newHold(seconds) };
  writeJson(pinFile(ensureState(places)), pin);
  return pin;
}

/** Returns the pin that it ended, if any. */
export function unpin(stateDir: string): Pin | null {
  const was = readPin(stateDir);
  remove(pinFile(stateDir));
  return was;
}
