import type { Emit } from './events.js';
import { messageOf } from './failure.js';

let show: (text: string) => void = () => {};
/** The writes that are failing, so that a full disk is reported once for each. */
const failing = new Set<string>();

/** Calls `listener` for each error that is ignored from now on. It is how --debug shows them. */
export function onIgnored(listener: (text: string) => void): void {
  show = listener;
}

/** For an error that is an answer, not a fault: `probe().catch(ignore)`. */
export function ignore(error: unknown): undefined {
  show(`Ignored: ${messageOf(error)}`);
  return undefined;
}

/** The result of a probe, or undefined if it threw. */
export function orUndefined<T>(probe: () => T): T | undefined {
  try {
    return probe();
  } catch (error) {
    return ignore(error);
  }
}

/** Makes a change that must not end the run, and warns if it fails. `what` completes "Could not …". */
export function bestEffort(what: string, emit: Emit, change: () => unknown): boolean {
  try {
    change();
    failing.delete(what);
    return true;
  } catch (error) {
    if (failing.has(what)) ignore(error);
    else emit('warning', `Could not ${what}: ${messageOf(error)}`);
    failing.add(what);
    return false;
  }
}
