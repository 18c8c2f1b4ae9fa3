import { rejectionOf } from '../contract/hold.js';
import type { RunRecord } from '../contract/run-record.js';
import { isNoop } from '../puppet/agent-args.js';
import type { Launcher } from '../puppet/launch.js';
import { withLauncher } from '../puppet/launch.js';
import type { Recording } from '../state/history/recorder.js';
import { recorded } from '../state/history/recorder.js';
import { lastApplied, standingOf } from '../state/ledger/ledger.js';
import type { Ledger } from '../state/ledger/shape.js';
import { readLedger } from '../state/ledger/store.js';
import type { Io } from '../system/events.js';
import { whenAdmitted } from './admit.js';
import { checkInAfter } from './check-in/check-in.js';
import type { Choice } from './choose/choice.js';
import { choose } from './choose/choose.js';
import { holdsNow } from './choose/due.js';
import type { SkipRules } from './choose/skip.js';
import { skipRules } from './choose/skip.js';
import { chooseWayBack } from './choose/way-back.js';
import type { Attempts } from './conclude.js';
import { conclude } from './conclude.js';
import type { Deployed, DeployJob } from './deploy.js';
import { deploy } from './deploy.js';
import { fallbackFor } from './fallback.js';
import { recover } from './health/recover.js';
import type { RunOptions } from './options.js';
import { prune } from './prune.js';
import { choiceFacts, skipped } from './record.js';
import { accept } from './rejections.js';
import { isTrial } from './scope.js';

function chooseFor(
  { puppet }: Launcher,
  { io, stateFailure }: Recording,
  skip: SkipRules,
  options: RunOptions,
): Promise<Choice> {
  const { policy, config, paths } = options;
  const { goBackFrom } = policy;
  const stay = goBackFrom && !config.failure && standingOf(readLedger(paths));
  if (stay) return chooseWayBack(goBackFrom, stay, { puppet }, options, io);
  const isReal = !isNoop(options.puppet, puppet.conf);
  return choose(
    { puppet, stateFailure, configFailure: config.failure, holds: holdsNow(options), isReal, skip: skip.isDone },
    options,
    io,
  );
}

/** The rejected commit that the machine was on, if `applied` is the good release that takes its place. */
function rejectedLeft(before: Ledger, applied: Deployed | undefined): string | undefined {
  const was = lastApplied(before)?.commit;
  return was && rejectionOf(before, was) && applied?.release.id === standingOf(before)?.id ? was : undefined;
}

async function applyChoice(job: DeployJob, known: RunRecord, options: RunOptions): Promise<Attempts> {
  const { choice } = job;
  const { io } = job.recording;
  const before = readLedger(options.paths);
  const first = choice.kind === 'ready' ? await deploy(choice.release, job, options) : undefined;
  const fallback = await fallbackFor(choice, first, options, io);
  const second = fallback && (await deploy(fallback.release, { ...job, reason: fallback.reason }, options));
  const applied = [first, second].find((each) => each?.touched);
  if (isNoop(options.puppet, job.launcher.puppet.conf) || options.source.tried) return { first, second, applied };

  // The wanted commit, even if a window has it wait.
  if (choice.kind === 'ready' && first?.touched && options.policy.ignoreRejected)
    accept(choice.revision.commit, options.policy.startedBy, options.paths, io.emit);
  const recovery = known.trial ? undefined : await recover(applied, job, options);
  // Another run can get in between a rejection and the run of `papply rollback`.
  const leaving = rejectedLeft(before, applied) ?? options.policy.goBackFrom;
  return { first, second, applied, recovery, leaving };
}

async function chooseAndApply(launcher: Launcher, recording: Recording, options: RunOptions): Promise<RunRecord> {
  const { io, note } = recording;
  const skip = skipRules(launcher.puppet, options);
  const choice = await chooseFor(launcher, recording, skip, options);
  const chosen = { ...recording.known(), ...choiceFacts(choice, recording.known()) };
  note({ ...chosen, trial: isTrial(chosen, isNoop(options.puppet, launcher.puppet.conf), options) });
  const known = recording.known();
  try {
    if (choice.kind === 'skip' || skip.failedBefore(choice)) return skipped(known, options.paths);

    const job = { launcher, recording, choice };
    const attempts = await applyChoice(job, known, options);
    // After a way back, the next poll has other code to try.
    if (!known.trial && !attempts.recovery?.back) skip.noteAttempt(choice, io);
    return await conclude(known, job, attempts, options);
  } finally {
    prune(options, io.emit, choice.kind === 'ready' ? choice.release : undefined);
  }
}

/** One run, as an agent would make it. It never throws: every end is in the record. */
export async function run(options: RunOptions, io: Io): Promise<RunRecord> {
  const { paths, policy } = options;
  const ended = await whenAdmitted(options, io, (draft, puppet, lock) =>
    recorded({ paths, lockFiles: puppet.paths }, draft, io, (recording) => {
      policy.onStart?.(draft.id);
      // Puppet loads while git fetches, unless the run is likely to be skipped.
      return withLauncher(
        { puppet, lock, paths, warmUp: !policy.ifChanged },
        options.puppet,
        recording.io.emit,
        (launcher) => chooseAndApply(launcher, recording, options),
      );
    }),
  );
  // The lock is free by now, so a slow store holds up no other run.
  await checkInAfter(ended, options, io);
  return ended;
}
