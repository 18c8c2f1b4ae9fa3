import { join } from 'node:path';
import * as z from 'zod/mini';
import { remove, statIfExists } from '../system/files.js';
import { readJson, writeJson } from '../system/json.js';
import { hasExpired, hold, newHold } from './hold.js';
import { ensureState, type Places } from './state.js';

/** `ref` is null when the file is damaged. */
export const pinState = z.extend(hold, { ref: z.nullable(z.string()) });
export type Pin = z.infer<typeof pinState>;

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
