import * as z from 'zod/mini';
import { openObject } from './fields.js';

/** `name` is the command, or the name of the file in health.d. `output` is the end of what it printed, if it failed. */
const checkOutcome = openObject({ name: z.string(), ok: z.boolean(), output: z.string() });
export type CheckOutcome = z.infer<typeof checkOutcome>;

export const healthReport = openObject({ ok: z.boolean(), checks: z.array(checkOutcome) });
export type HealthReport = z.infer<typeof healthReport>;

/** The name of the one check that is built in. */
export const REACH_CHECK = 'access to the repository';

export function failingIn(health: HealthReport | null | undefined): CheckOutcome[] {
  return health?.checks.filter(({ ok }) => !ok) ?? [];
}

/** Whether one of the site's own checks failed. The built-in one may only mean that the server is down. */
export function failsOwnCheck(health: HealthReport | null | undefined): boolean {
  return failingIn(health).some(({ name }) => name !== REACH_CHECK);
}

/** For other users. A command's arguments and variables can hold a password, and so can its output. */
export function withoutDetails({ ok, checks }: HealthReport): HealthReport {
  const program = (name: string): string => name.replace(/^((?:! )?[\w./-]*)[^\w./-].*/s, '$1 …');
  return {
    ok,
    checks: checks.map(({ name, ok }) => ({ name: name === REACH_CHECK ? name : program(name), ok, output: '' })),
  };
}
