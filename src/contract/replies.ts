import * as z from 'zod/mini';
import type { BranchFrom } from './run-record.js';

export const started = z.object({ id: z.string(), pid: z.number() });
/** A detached run that holds the lock. */
export type Started = z.infer<typeof started>;

export interface Fetched {
  branch: string;
  branchFrom: BranchFrom;
  environment: string;
  commit: string;
  subject: string;
  /** The release. */
  dir: string;
}
