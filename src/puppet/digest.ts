import * as z from 'zod/mini';

const count = z.number();

export const resourceCounts = z.object({
  total: count,
  changed: count,
  corrective: count,
  pending: count,
  failed: count,
  skipped: count,
});
export type ResourceCounts = z.infer<typeof resourceCounts>;

export const change = z.object({
  resource: z.string(),
  property: z.nullable(z.string()),
  /** `success`, `failure`, `noop` or `audit`. */
  status: z.string(),
  message: z.string(),
  corrective: z.optional(z.boolean()),
  /** These three appear only in a plan. */
  from: z.optional(z.string()),
  to: z.optional(z.string()),
  diff: z.nullish(z.string()),
});
export type Change = z.infer<typeof change>;

/** What ruby/report.rb leaves of Puppet's report. */
export const digest = z.object({
  noop: z.boolean(),
  completed: z.boolean(),
  failedToGenerate: z.boolean(),
  resources: resourceCounts,
  changes: z.array(change),
  errors: z.array(z.string()),
});
export type Digest = z.infer<typeof digest>;
