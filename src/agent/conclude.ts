import { publicFacts } from '../contract/folder.js';
import type { Outcome, RunRecord } from '../contract/run-record.js';
import { failedWith } from '../contract/run-record.js';
import { isNoop } from '../puppet/agent-args.js';
import type { Digest } from '../puppet/digest.js';
import { currentOf } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import type { Paths } from '../state/paths.js';
import type { Failure } from '../system/failure.js';
import { EXIT } from '../system/failure.js';
import { announceFailure } from './announce-failure.js';
import { NOT_APPLIED, releaseFacts } from './choose/choose.js';
import { noteOneOff, noteTrialEnds } from './choose/notices.js';
import type { Deployed, DeployJob } from './deploy.js';
import type { Options } from './options.js';
import { looksElsewhere } from './trial.js';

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

export function skipped(known: RunRecord, paths: Paths): RunRecord {
  const current = currentOf(readLedger(paths));
  const { commit, snapshot } = current ? publicFacts(current) : NOT_APPLIED;
  return { ...known, outcome: 'skipped', exitCode: EXIT.ok, commit, snapshot };
}

/** The record of a run that applied the wanted release, or else the fallback, or else nothing. */
export async function conclude(
  known: RunRecord,
  { first, second, ...job }: DeployJob & { first?: Deployed; second?: Deployed },
  options: Options<'paths' | 'source' | 'request' | 'layout' | 'puppet' | 'policy' | 'config'>,
): Promise<RunRecord> {
  const { choice } = job;
  const applied = [first, second].find((each) => each?.touched);
  const fallback = applied !== undefined && applied === second;
  // The failure is the wanted commit's, even if the fallback then went well.
  const own = choice.kind === 'failed' ? choice.failure : first?.failure;
  const failure = second?.failure?.noFallback ? second.failure : own;
  const { tried } = options.source;
  // A folder that could not even be tried says nothing of the machine.
  if (failure && !(applied ?? first)?.reported && (applied || !tried)) await announceFailure(failure, job, options);
  if (choice.kind === 'ready' && first?.digest?.noop === false) noteOneOff(choice, options, job.recording.io.emit);
  if (tried && applied && currentOf(readLedger(options.paths))?.tried && !applied.digest?.noop)
    noteTrialEnds(choice.node, options, job.recording.io.emit);

  const code = applied ? releaseFacts(applied.release) : NOT_APPLIED;
  const outageSince = failure?.outage && !second?.failure ? known.startedAt : null;
  const ended = concluded({ ...known, ...code, fallback, outageSince }, applied?.digest, failure);
  // Values and diffs can hold secrets, and records travel.
  const changes = ended.changes.map(({ from, to, diff, ...change }) => change);
  const trial = ended.trial || (isNoop(options.puppet, job.launcher.puppet.conf) && looksElsewhere(ended, options));
  return withDetailedExitCode(
    { ...ended, changes, trial },
    options.policy.detailedExitcodes ? (ended.resources?.changed ?? 0) : 0,
  );
}
