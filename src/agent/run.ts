import { storedMembership } from '../code/source/with-source.js';
import { rejectionOf } from '../contract/hold.js';
import type { RunRecord } from '../contract/run-record.js';
import { isNoop } from '../puppet/agent-args.js';
import { type Launcher, withLauncher } from '../puppet/launch.js';
import type { Puppet } from '../puppet/setup.js';
import { type Recording, withRecording } from '../state/history/recorder.js';
import { lastApplied, releaseToStayOn } from '../state/ledger/ledger.js';
import type { Ledger, LiftedList } from '../state/ledger/shape.js';
import { readLedger } from '../state/ledger/store.js';
import type { Io } from '../system/events.js';
import { whenAllowedToRun } from './admit.js';
import { checkInAfter } from './check-in/check-in.js';
import type { Choice } from './choose/choice.js';
import { type ChoiceInputs, chooseRelease } from './choose/choose.js';
import { holdsNow } from './choose/held-back.js';
import { chooseRollback } from './choose/rollback.js';
import { skipRules } from './choose/skip.js';
import { type Deployed, type DeployJob, deploy } from './deploy.js';
import { fallbackFor } from './fallback.js';
import { type Deploys, finishRecord } from './finish.js';
import { autoRollback } from './health/auto-rollback.js';
import type { RunOptions } from './options.js';
import { makeKeyIfMissing } from './own-key.js';
import { prune } from './prune.js';
import { choiceFacts, skipped } from './record.js';
import { lift } from './rejections.js';
import { isTrialWithCode } from './scope.js';

/** One run, as an agent would make it. It never throws: however it ends, that is in the record. */
export async function run(options: RunOptions, io: Io): Promise<RunRecord> {
  const { paths, policy } = options;
  // Sleeps for the splay, honours a disable, and takes the lock.
  const record = await whenAllowedToRun(options, io, (draft, puppet, lock) =>
    // From here on, even `kill -9` leaves a record.
    withRecording({ paths, lockFiles: puppet.paths }, draft, io, (recording) => {
      policy.onStart?.(draft.id);
      // Puppet loads while git fetches, unless the run is likely to be skipped.
      const loading = { puppet, lock, paths, warmUp: !policy.ifChanged };
      return withLauncher(loading, options.puppet, recording.io.emit, (launcher) =>
        fetchAndApply(launcher, recording, options),
      );
    }),
  );
  // The lock is free by now, so a slow check-in store holds up no other run.
  await checkInAfter(record, options, io);
  return record;
}

async function fetchAndApply(launcher: Launcher, recording: Recording, options: RunOptions): Promise<RunRecord> {
  const { io } = recording;
  const noop = isNoop(options.puppet, launcher.puppet.conf);
  const skip = skipRules(launcher.puppet, options);
  const draft = recording.soFar();
  // Until the name that was asked for leads to a commit, it may be a typo. A kill must not turn that into an alarm.
  const asked = { ...draft, ...options.request.asked, branchFrom: options.request.asked ? ('flag' as const) : null };
  if (!draft.trial && isTrialWithCode(asked, noop, options)) recording.update({ trial: true });
  await makeKeyIfMissing(options, io);
  const choice = await fetchOrReopen({ puppet: launcher.puppet, isReal: !noop, skip: skip.isDone }, recording, options);
  const chosen = { ...draft, ...choiceFacts(choice, draft) };
  const withList = (): Partial<RunRecord> => ({ nodesCommit: storedMembership(options)?.commit ?? null });
  const record = { ...chosen, ...withList(), trial: isTrialWithCode(chosen, noop, options) };
  recording.update(record);
  try {
    if (choice.kind === 'skip' || skip.failedBefore(choice)) return skipped(record, options.paths);

    const job = { launcher, recording, choice, onNewCommit: () => checkInAtStart(recording.soFar(), options, io) };
    const deploys = await applyChoice(job, noop, options);
    // After a rollback, the daemon's next poll has other code to try.
    if (!record.trial && !deploys.recovery?.back) skip.noteAttempt(choice, io);
    // The fallback may have had to read the list again from the cache.
    return await finishRecord({ ...record, ...withList() }, job, deploys, options);
  } finally {
    prune(options, io.emit, choice.kind === 'ready' ? choice.release : undefined);
  }
}

/** If the commit then takes the machine down, the store still shows who had it. The check-in at the end tells of any trouble. */
function checkInAtStart(record: RunRecord, options: RunOptions, { signal, emit }: Io): Promise<void> {
  return checkInAfter(record, options, { signal, emit: (_, text) => emit('debug', text) });
}

/** Fetches and checks out the commit that is wanted, or for `papply rollback`, reopens the last good one. */
function fetchOrReopen(
  inputs: ChoiceInputs & { puppet: Puppet },
  { io, stateFailure }: Recording,
  options: RunOptions,
): Promise<Choice> {
  const { rollBackFrom } = options.policy;
  const configFailure = options.config.failure;
  const good = rollBackFrom && !configFailure && releaseToStayOn(readLedger(options.paths));
  if (good) return chooseRollback(rollBackFrom, good, inputs, options, io);
  return chooseRelease({ ...inputs, stateFailure, configFailure, holds: holdsNow(options) }, options, io);
}

/** Has Puppet apply the chosen commit, or else the one that it last applied. Rolls back if a health check breaks. */
async function applyChoice(job: DeployJob, noop: boolean, options: RunOptions): Promise<Deploys> {
  const { choice, recording } = job;
  const { paths, policy } = options;
  const ledgerBefore = readLedger(paths);
  const liftFrom = (list: LiftedList): void => {
    if (choice.kind === 'ready' && policy.ignoreRejected && !noop && !options.source.tried)
      lift(list, choice.revision.commit, policy.startedBy, paths, recording.io.emit);
  };
  // First, so that a refresh that fails in this very run still counts.
  liftFrom('failedRefreshes');
  const wanted = choice.kind === 'ready' ? await deploy(choice.release, job, options) : undefined;
  const standIn = await fallbackFor(choice, wanted, options, recording.io);
  const fallback = standIn && (await deploy(standIn.release, { ...job, reason: standIn.reason }, options));
  const applied = [wanted, fallback].find((each) => each?.touched);
  if (noop || options.source.tried) return { wanted, fallback, applied };

  // --ignore-rejected lifts the wanted commit's rejection, even if that commit still waits for a window.
  if (wanted?.touched) liftFrom('rejected');
  const recovery = recording.soFar().trial ? undefined : await autoRollback(applied, job, options);
  // If another run has left the rejected commit already, `papply rollback` still reports that.
  const leaving = rejectedCommitLeft(ledgerBefore, applied) ?? policy.rollBackFrom;
  return { wanted, fallback, applied, recovery, leaving };
}

/** The rejected commit that the machine was on, if `applied` is the good release that takes its place. */
export function rejectedCommitLeft(before: Ledger, applied: Deployed | undefined): string | undefined {
  const was = lastApplied(before)?.commit;
  return was && rejectionOf(before, was) && applied?.release.id === releaseToStayOn(before)?.id ? was : undefined;
}
