import * as z from 'zod/mini';
import { openObject, text } from './fields.js';
import { errorInfo, runRecord } from './run-record.js';

/** What `run --background` prints once the run holds the lock. */
export const started = openObject({ id: z.string(), pid: z.number() });
export type Started = z.infer<typeof started>;

/** What `fetch --json` prints. */
export const fetched = openObject({
  branch: z.string(),
  branchFrom: z.string(),
  environment: z.string(),
  commit: z.string(),
  /** The tip of the branch, if the server was asked. */
  tipCommit: z._default(text, null),
  subject: z.string(),
  /** The release. */
  dir: z.string(),
});
export type Fetched = z.infer<typeof fetched>;

/** What any other command prints when it fails. */
export const refusal = openObject({ exitCode: z.number(), error: errorInfo });

/** What `show --json` prints of a run that has ended. */
export const shown = z.extend(runRecord, { log: z.string(), running: z.boolean() });

/** What `nodes key --json` prints. */
export const ownKey = openObject({ certname: z.string(), key: z.string(), fingerprint: z.string() });
export type OwnKey = z.infer<typeof ownKey>;
