import * as z from 'zod/mini';
import { change, refresh, resourceCounts } from '../contract/run-record.js';

/** What papply's report processor (ruby/lib/puppet/reports) leaves of Puppet's report. */
export const extract = z.object({
  noop: z.boolean(),
  completed: z.boolean(),
  failedToGenerate: z.boolean(),
  resources: resourceCounts,
  changes: z.array(change),
  refreshes: z._default(z.array(refresh), () => []),
  errors: z.array(z.string()),
});
export type ReportExtract = z.infer<typeof extract>;
