import { type HoldLength, hasExpired, newHold, outlasts, type Pin, pinInForce, pinState } from '../contract/hold.js';
import { asFailure, messageOf } from '../system/failure.js';
import { remove, statIfExists } from '../system/files/files.js';
import { tryReadJson, writeJson } from '../system/text/json.js';
import { isLongOver, timeFor } from './clock.js';
import { ensureState } from './directories.js';
import { endedFiles, forgetLongOver, revivedFile, setAside } from './ended.js';
import type { Paths } from './paths.js';

/** A damaged pin still counts as one: dropping it would undo a rollback. */
function storedPin(file: string): Pin | undefined {
  const stats = statIfExists(file);
  return stats && (tryReadJson(file, pinState) ?? { ref: null, by: null, at: stats.mtime.toISOString(), until: null });
}

/** Of the pins in a file, the one that ends last. */
function longestIn(file: string): Pin | undefined {
  let longest = storedPin(file);
  while (longest?.resumes) longest = longest.resumes;
  return longest;
}

export function readPin(paths: Paths): Pin | null {
  const pin = storedPin(paths.pin);
  const inForce = pin && pinInForce(pin, timeFor(pin, paths));
  if (inForce) return inForce;
  const revived = revivedFile(paths.pin, longestIn);
  return revived ? pinInForce(storedPin(revived)) : null;
}

/** Left for ever, it would come back on a machine whose clock stays behind. */
export function forgetEndedPin(paths: Paths): void {
  forgetLongOver(paths.pin, longestIn, paths);
  const longest = longestIn(paths.pin);
  if (!longest) return;
  // Set under a clock that was ahead, and ended under it. The runs that show this will not be kept for as long.
  const endedAhead = Date.parse(longest.at) > Date.now() && hasExpired(longest, timeFor(longest, paths));
  if (endedAhead || isLongOver(longest, paths)) remove(paths.pin);
}

/** What a pin holds the machine to. */
export type PinTarget = Pick<Pin, 'kind' | 'commit' | 'branch'> & { ref: string };

/** A pin never cuts an earlier one short: one that lasts longer is in force again when this one ends. */
export function writePin(paths: Paths, target: PinTarget, term?: HoldLength): { pin: Pin; was: Pin | null } {
  const was = readPin(paths);
  const hold = newHold(term);
  let resumes = was?.ref ? was : undefined;
  while (resumes && !outlasts(resumes, hold)) resumes = resumes.resumes;
  const pin = { ...target, ...hold, resumes };
  try {
    ensureState(paths);
    const earlier = longestIn(paths.pin);
    if (earlier && hasExpired(earlier)) setAside(paths.pin, earlier);
    writeJson(paths.pin, pin);
  } catch (error) {
    throw asFailure(error, 'settings').with({ message: `Nothing was pinned: ${messageOf(error)}` });
  }
  return { pin, was };
}

/** Returns the pin that it ended, if any. */
export function unpin(paths: Paths): Pin | null {
  const was = readPin(paths);
  for (const each of [...endedFiles(paths.pin), paths.pin]) remove(each);
  return was;
}
