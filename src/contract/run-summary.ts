import * as z from 'zod/mini';
import { openObject, text, time } from './fields.js';
import { startedBy } from './started-by.js';

/** A run as a check-in tells it: names, and no messages or values. */
export const runSummary = openObject({
  id: z.string(),
  startedAt: time,
  startedBy: z.optional(startedBy),
  outcome: z.string(),
  branch: text,
  commit: text,
  subject: text,
  wantedCommit: text,
  trial: z.boolean(),
  rolledBack: z.nullable(openObject({ from: z.string(), to: z.string() })),
  /** Why it failed. */
  cause: text,
  changed: z.array(z.string()),
  failed: z.array(z.string()),
  /** How many more resources changed or failed. */
  unlisted: z.number(),
  /** Set if Puppet may have begun, but left no report of what it changed. */
  unreported: z.optional(z.boolean()),
  /** Set if it stands for several runs that did the same: how many, and when the first of them began. */
  repeats: z.optional(openObject({ count: z.number(), since: time })),
});
export type RunSummary = z.infer<typeof runSummary>;
