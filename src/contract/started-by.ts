import * as z from 'zod/mini';
import { openObject } from './fields.js';

export type Trigger = 'manual' | 'schedule' | 'boot' | 'bootstrap' | 'fleet' | 'mcollective' | 'signal' | 'rollback';

/** What started a run, and the person who asked for it, if one did. A later version may know more triggers. */
export const startedBy = openObject({ trigger: z.string(), user: z.nullable(z.string()) });
export type StartedBy = z.infer<typeof startedBy>;

/** How one papply tells another. A variable would not get through sudo. */
export function startedByArgument({ trigger, user }: StartedBy): string {
  return `--started-by=${trigger}${user ? `:${user}` : ''}`;
}

/** Reads the value of that flag. */
export function parseStartedBy(text: string): StartedBy | undefined {
  const [, trigger, user = null] = /^([a-z-]{1,20})(?::(\P{Cc}{1,256}))?$/u.exec(text) ?? [];
  return trigger ? { trigger, user } : undefined;
}

/** `schedule`, or `fleet (alice)`. */
export function describeStartedBy({ trigger, user }: StartedBy): string {
  return user ? `${trigger} (${user})` : trigger;
}
