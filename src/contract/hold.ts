import * as z from 'zod/mini';
import { secondsSince, timeIn } from '../system/duration.js';
import { accountName } from '../system/environment.js';
import { openObject } from './open-object.js';

/** What a disable and a pin have in common: who set it, when, and until when. */
export const hold = openObject({ by: z.nullable(z.string()), at: z.string(), until: z.nullable(z.string()) });
export type Hold = z.infer<typeof hold>;

/** How long a hold lasts: so many seconds, until a date, or until someone ends it. */
export type Term = number | Date | undefined;

export function endOf(term: Term): string | null {
  return typeof term === 'number' ? timeIn(term) : (term?.toISOString() ?? null);
}

export function newHold(term?: Term): Hold {
  return {
    by: process.env.SUDO_USER || accountName(),
    at: timeIn(0),
    until: endOf(term),
  };
}

export function hasExpired({ until }: Hold): boolean {
  return until !== null && secondsSince(until) >= 0;
}

/** `2026-12-25 10:15 UTC`. */
export function clockTime(isoTime: string): string {
  return `${isoTime.slice(0, 16).replace('T', ' ')} UTC`;
}

/** `by root at 2026-12-25 10:15 UTC, until 2026-12-25 12:15 UTC`. */
export function describeHold({ by, at, until }: Hold): string {
  return `${by ? `by ${by} ` : ''}at ${clockTime(at)}${until ? `, until ${clockTime(until)}` : ''}`;
}

export const disabledState = z.extend(hold, { reason: z.nullable(z.string()), damaged: z.boolean() });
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
  ref: z.nullable(z.string()),
  kind: z.optional(z.string()),
  commit: z.optional(z.string()),
  branch: z.optional(z.string()),
  resumes: z.optional(z.lazy(() => pinState)),
});

export function pinInForce(pin: Pin | null | undefined): Pin | null {
  if (!pin) return null;
  return hasExpired(pin) ? pinInForce(pin.resumes) : pin;
}

/** A commit that this machine will not apply. `commit` is short if the machine had never seen it. */
export const rejection = openObject({
  commit: z.string(),
  reason: z.nullable(z.string()),
  by: z.nullable(z.string()),
  at: z.string(),
});
export type Rejection = z.infer<typeof rejection>;

/** The `by` of a rejection that no person made. */
export const AUTO_ROLLBACK = 'auto-rollback';

export function describeRejection({ reason, ...rest }: Rejection): string {
  return `${describeHold({ ...rest, until: null })}${reason ? `: ${reason}` : ''}`;
}
