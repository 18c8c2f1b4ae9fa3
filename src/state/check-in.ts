import * as z from 'zod/mini';
import { checkedInAs } from '../contract/check-in.js';
import { checkInState } from '../contract/status.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { remove } from '../system/files/files.js';
import { tryReadJson, writeJson } from '../system/text/json.js';
import type { Paths } from './paths.js';

const identity = z.object({ key: z.string(), certname: z.string(), puppetVersion: z.nullable(z.string()) });
/** What takes a start of Ruby to learn. It holds while its `key` does. */
export type Identity = z.infer<typeof identity>;

/** How the last check-in went. `contentHash` stands for what it said. */
const lastCheckIn = z.object({
  state: z.extend(checkInState, checkedInAs.shape),
  contentHash: z.optional(z.string()),
  /** Stands for the facts that the store last took. */
  factsHash: z.optional(z.string()),
  identity,
});
export type LastCheckIn = z.infer<typeof lastCheckIn>;

export function readLastCheckIn(paths: Paths): LastCheckIn | undefined {
  return tryReadJson(paths.checkIn, lastCheckIn);
}

/** The name under which the store last heard from this machine. */
export function lastCertname(paths: Paths): string | undefined {
  return readLastCheckIn(paths)?.identity.certname;
}

export function writeLastCheckIn(paths: Paths, note: LastCheckIn, emit: Emit): void {
  bestEffort('note the check-in', emit, () => writeJson(paths.checkIn, note));
}

/** For a machine that no longer checks in, whose status would otherwise show the last try for ever. */
export function forgetLastCheckIn(paths: Paths, emit: Emit): void {
  bestEffort('forget the last check-in', emit, () => remove(paths.checkIn));
}
