import * as z from 'zod/mini';
import { secondsSince, timeIn } from '../system/duration.js';
import { accountName } from '../system/environment.js';
import { openObject } from './open-object.js';

/** What a disable and a pin have in common: who set it, when, and until when. */
export const hold = openObject({ by: z.nullable(z.string()), at: z.string(), until: z.nullable(z.string()) });
export type Hold = z.infer<typeof hold>;

export function newHold(seconds?: number): Hold {
  return {
    by: process.env.SUDO_USER || accountName(),
    at: timeIn(0),
    until: seconds === undefined ? null : timeIn(seconds),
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

/** `ref` is null when the file is damaged. */
export const pinState = z.extend(hold, { ref: z.nullable(z.string()) });
export type Pin = z.infer<typeof pinState>;

export const disabledState = z.extend(hold, { reason: z.nullable(z.string()), damaged: z.boolean() });
export type Disabled = z.infer<typeof disabledState>;

export function disabledMessage(disabled: Disabled): string {
  return `Runs are disabled: ${disabled.reason ?? 'no reason given'} (${describeHold(disabled)}).`;
}
