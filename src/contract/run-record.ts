import { randomBytes } from 'node:crypto';
import * as z from 'zod/mini';
import { EXIT, type Failure, STAGES } from '../system/failure.js';

const text = z.nullable(z.string());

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

export const errorInfo = z.object({ stage: z.enum(STAGES), message: z.string(), hint: text });

/** What `run --json` prints, `history` keeps and `fleet` collects. Fields that a later release adds are kept. */
export const runRecord = z.looseObject({
  id: z.string(),
  outcome: z.enum(['unchanged', 'changed', 'pending', 'failed', 'skipped', 'busy', 'disabled']),
  exitCode: z.number(),
  branch: text,
  branchFrom: z.nullable(z.enum(['flag', 'pin', 'enc', 'config', 'default'])),
  environment: text,
  /** The commit that was applied, and its subject. */
  commit: text,
  subject: text,
  /** The commit that was meant, whether or not it could be applied. */
  wantedCommit: text,
  noop: z.nullable(z.boolean()),
  fallback: z.boolean(),
  startedAt: z.string(),
  seconds: z.nullable(z.number()),
  resources: z.nullable(resourceCounts),
  changes: z.array(change),
  error: z.nullable(errorInfo),
  /** Set when the run failed only because a server was out of reach: when that was first so. */
  outageSince: text,
});

type Known<T> = { [K in keyof T as string extends K ? never : K]: T[K] };
export type RunRecord = Known<z.infer<typeof runRecord>>;
export type Outcome = RunRecord['outcome'];
export type BranchFrom = NonNullable<RunRecord['branchFrom']>;

/** The record of a run that has only just begun. Until it says otherwise, it has failed. */
export function newRecord(): RunRecord {
  const startedAt = new Date().toISOString();
  return {
    id: `${startedAt.replace(/[-:]|\.\d+/g, '')}-${randomBytes(2).toString('hex')}`,
    outcome: 'failed',
    exitCode: EXIT.failed,
    branch: null,
    branchFrom: null,
    environment: null,
    commit: null,
    subject: null,
    wantedCommit: null,
    noop: null,
    fallback: false,
    startedAt,
    seconds: null,
    resources: null,
    changes: [],
    error: null,
    outageSince: null,
  };
}

/** Whether Puppet ran, or should have. The others must not crowd these out of the history. */
export function isRealRun({ outcome }: Pick<RunRecord, 'outcome'>): boolean {
  return outcome !== 'skipped' && outcome !== 'busy' && outcome !== 'disabled';
}

export function failedWith(record: RunRecord, failure: Failure): RunRecord {
  return { ...record, outcome: 'failed', exitCode: failure.exitCode, error: failure.toJSON() };
}
