import type { Outcome, RunRecord } from '../contract/run-record.js';
import { failedWith } from '../contract/run-record.js';
import type { Digest } from '../puppet/digest.js';
import type { Failure } from '../system/failure.js';
import { EXIT } from '../system/failure.js';

/** How much a no-op run left undone. A refresh needs no change: an audited file can trigger one. */
export function pendingIn({ resources, refreshes }: Digest): number {
  return resources.pending + refreshes.length;
}

function outcomeIn(digest: Digest): Outcome {
  if (digest.resources.changed > 0) return 'changed';
  return digest.noop && pendingIn(digest) > 0 ? 'pending' : 'unchanged';
}

/** The record of a run that Puppet reported on, or that failed, or both. */
export function concluded(record: RunRecord, digest: Digest | undefined, failure: Failure | undefined): RunRecord {
  const reported: RunRecord = digest
    ? {
        ...record,
        outcome: outcomeIn(digest),
        exitCode: EXIT.ok,
        noop: digest.noop,
        resources: digest.resources,
        changes: digest.changes,
        refreshes: digest.refreshes,
      }
    : record;
  return failure ? failedWith(reported, failure) : reported;
}

/** Adds Puppet's 2 for "changes" to an exit code of 0 or 4. */
export function withDetailedExitCode(record: RunRecord, changes: number): RunRecord {
  const applied = record.exitCode === EXIT.ok || record.exitCode === EXIT.resourcesFailed;
  return applied && changes > 0 ? { ...record, exitCode: record.exitCode + EXIT.changes } : record;
}
