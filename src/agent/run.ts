import type { RunRecord } from '../contract/run-record.js';
import type { Launcher } from '../puppet/launch.js';
import { withLauncher } from '../puppet/launch.js';
import type { Recording } from '../state/history/recorder.js';
import { recorded } from '../state/history/recorder.js';
import type { Io } from '../system/events.js';
import { whenAdmitted } from './admit.js';
import { choiceFacts, choose } from './choose/choose.js';
import { skipRules } from './choose/skip.js';
import { conclude, skipped } from './conclude.js';
import { deploy } from './deploy.js';
import { fallbackFor } from './fallback.js';
import type { RunOptions } from './options.js';
import { prune } from './prune.js';

async function chooseAndApply(
  launcher: Launcher,
  draft: RunRecord,
  recording: Recording,
  options: RunOptions,
): Promise<RunRecord> {
  const { io, note, stateFailure } = recording;
  const { puppet } = launcher;
  const skip = skipRules(puppet, options);
  const choice = await choose(
    { puppet, stateFailure, configFailure: options.config.failure, skip: skip.isDone },
    options,
    io,
  );
  const known = note(choiceFacts(choice, draft));
  try {
    if (choice.kind === 'skip' || skip.wasTried(choice)) return skipped(known, options.paths);

    const job = { launcher, recording, choice };
    const first = choice.kind === 'ready' ? await deploy(choice.release, job, options) : undefined;
    const fallback = await fallbackFor(choice, first, options, io);
    const second = fallback && (await deploy(fallback.release, { ...job, reason: fallback.reason }, options));

    if (!known.trial) skip.noteTried(choice, io);
    return await conclude(known, { ...job, first, second }, options);
  } finally {
    prune(options, io.emit, choice.kind === 'ready' ? choice.release : undefined);
  }
}

/** One run, as an agent would make it. It never throws: every end is in the record. */
export function run(options: RunOptions, io: Io): Promise<RunRecord> {
  const { paths, policy } = options;
  return whenAdmitted(options, io, (draft, puppet, lock) =>
    recorded({ paths, lockFiles: puppet.paths }, draft, io, (recording) => {
      policy.onStart?.(draft.id);
      // Puppet loads while git fetches, unless the run is likely to be skipped.
      return withLauncher(
        { puppet, lock, paths, warmUp: !policy.ifChanged },
        options.puppet,
        recording.io.emit,
        (launcher) => chooseAndApply(launcher, draft, recording, options),
      );
    }),
  );
}
