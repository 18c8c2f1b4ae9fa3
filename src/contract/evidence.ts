import * as z from 'zod/mini';
import { openObject, text, time } from './fields.js';

/** An unbroken row of good whole runs of one commit. Both times are by the machine's clock, so skew cannot stretch it. */
export const streak = openObject({ branch: z.string(), commit: z.string(), since: time, confirmedAt: time });
export type Streak = z.infer<typeof streak>;

/** What a machine's runs say for or against promoting a commit. */
export const evidence = openObject({
  /** The branch of its usual runs, whatever a pin or a one-off run applied since. Null if that is not known. */
  follows: text,
  good: z.nullable(streak),
  /** The commits that it failed on or went back from, and has not run well since. Newest first. */
  failedOn: z.array(z.string()),
});
export type Evidence = z.infer<typeof evidence>;
