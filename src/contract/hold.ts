import * as z from 'zod/mini';
import { operatorName } from '../system/process/environment.js';
import { shortCommit } from '../system/text/text.js';
import { timeIn } from '../system/time/duration.js';
import { badChange, isKnownToCarry } from './bad-change.js';
import { openObject, text } from './fields.js';

/** What a disable and a pin have in common: who set it, when, and until when. */
export const hold = openObject({ by: text, at: z.string(), until: text });
export type Hold = z.infer<typeof hold>;

/** How long a hold lasts: so many seconds, until a date, or until someone ends it. */
export type HoldLength = number | Date | undefined;

export function endOf(term: HoldLength): string | null {
  return typeof term === 'number' ? timeIn(term) : (term?.toISOString() ?? null);
}

export function newHold(term?: HoldLength): Hold {
  return { by: operatorName(), at: timeIn(0), until: endOf(term) };
}

export function hasExpired({ until }: Hold, now = Date.now()): boolean {
  return until !== null && Date.parse(until) <= now;
}

/** `2026-12-25 10:15 UTC`. */
export function clockTime(isoTime: string): string {
  return `${isoTime.slice(0, 16).replace('T', ' ')} UTC`;
}

/** `by root at 2026-12-25 10:15 UTC, until 2026-12-25 12:15 UTC`. */
export function describeHold({ by, at, until }: Hold): string {
  return `${by ? `by ${by} ` : ''}at ${clockTime(at)}${until ? `, until ${clockTime(until)}` : ''}`;
}

export const disabledState = z.extend(hold, { reason: text, damaged: z.boolean() });
export type Disabled = z.infer<typeof disabledState>;

export function disabledMessage(disabled: Disabled): string {
  return `Runs are disabled: ${disabled.reason ?? 'no reason given'} (${describeHold(disabled)}).`;
}

/** Whether `hold` would still be in force when `other` has ended. */
export function outlasts(hold: Hold, other: Hold): boolean {
  return other.until !== null && (hold.until === null || Date.parse(hold.until) > Date.parse(other.until));
}

export interface Pin extends Hold {
  /** As it was given. It is null when the file is damaged. */
  ref: string | null;
  /** `branch`, `tag` or `commit`. It is unset if that could not be told when the pin was set. */
  kind?: string;
  /** In full, for a pin to a commit. */
  commit?: string;
  /** For a rollback, the branch that the commit was applied on. */
  branch?: string;
  /** An earlier pin that lasts longer, and is in force again when this one ends. */
  resumes?: Pin;
}

export const pinState: z.ZodMiniType<Pin> = z.extend(hold, {
  ref: text,
  kind: z.optional(z.string()),
  commit: z.optional(z.string()),
  branch: z.optional(z.string()),
  // With z.lazy, zod would watch every status for cycles, and could not compile the reader of check-ins.
  resumes: z.optional(z.custom<Pin>((earlier) => pinState.safeParse(earlier).success)),
});

/** `This machine is pinned to 0b6e4a1 (by root at 2026-12-25 10:15 UTC)`. */
export function pinnedMessage(pin: Pin): string {
  const name = pin.commit ? shortCommit(pin.commit) : pin.ref;
  return `This machine is pinned${name ? ` to ${name} (${describeHold(pin)})` : ''}`;
}

/** Whether a pin holds a machine that is on `branch` to one commit. One of 1.0.0's has no kind, so its name must tell. */
export function holdsOneCommit({ kind, ref }: Pin, branch: string | null | undefined): boolean {
  return kind ? kind !== 'branch' : ref === null || ref !== branch;
}

export function pinInForce(pin: Pin | null | undefined, now = Date.now()): Pin | null {
  if (!pin) return null;
  return hasExpired(pin, now) ? pinInForce(pin.resumes, now) : pin;
}

/** A commit that this machine will not apply. `commit` is short if the machine had never seen it. */
export const rejection = z.extend(badChange, { reason: text, by: text, at: z.string() });
export type Rejection = z.infer<typeof rejection>;

/** The rejection of this commit, or of an earlier one whose change it is known to have. */
export function rejectionOf({ rejected }: { rejected: readonly Rejection[] }, commit: string): Rejection | undefined {
  return rejected.find((each) => isKnownToCarry(commit, each));
}

/** The `by` of a rejection that no person made. */
export const AUTO_ROLLBACK = 'auto-rollback';

export function describeRejection({ reason, ...rest }: Rejection): string {
  return `${describeHold({ ...rest, until: null })}${reason ? `: ${reason}` : ''}`;
}
