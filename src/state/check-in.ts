import * as z from 'zod/mini';
import { checkInState } from '../contract/status.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { remove } from '../system/files/files.js';
import { readJson, writeJson } from '../system/text/json.js';
import type { Paths } from './paths.js';

const identity = z.object({ key: z.string(), certname: z.string(), puppetVersion: z.nullable(z.string()) });
/** What takes a start of Ruby to learn. It holds while its `key` does. */
export type Identity = z.infer<typeof identity>;

/** How the last check-in went. `news` stands for what it told. */
const checkInNote = z.object({ state: checkInState, news: z.string(), identity });
export type CheckInNote = z.infer<typeof checkInNote>;

export function readCheckInNote(paths: Paths): CheckInNote | undefined {
  return readJson(paths.checkIn, checkInNote);
}

/** The name under which the store last heard from this machine. */
export function lastCertname(paths: Paths): string | undefined {
  return readCheckInNote(paths)?.identity.certname;
}

export function writeCheckInNote(paths: Paths, note: CheckInNote, emit: Emit): void {
  bestEffort('note the check-in', emit, () => writeJson(paths.checkIn, note));
}

/** For a machine that no longer checks in, whose status would otherwise show the last try for ever. */
export function removeCheckInNote(paths: Paths, emit: Emit): void {
  bestEffort('forget the last check-in', emit, () => remove(paths.checkIn));
}
