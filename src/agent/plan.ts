import type { RunRecord } from '../contract/run-record.js';
import { failedWith, newRecord } from '../contract/run-record.js';
import { apply } from '../puppet/apply.js';
import { withLauncher } from '../puppet/launch.js';
import { loadPuppet } from '../puppet/setup.js';
import { folderPath } from '../source/directory.js';
import { stopwatch } from '../system/duration.js';
import type { Io } from '../system/events.js';
import { asFailure, NotNow } from '../system/failure.js';
import { choiceFacts, releaseFacts } from './choose/choose.js';
import { noteWouldWait } from './choose/notices.js';
import { concluded, pendingIn, withDetailedExitCode } from './conclude.js';
import type { FetchOptions } from './fetch.js';
import { checkAccess, withRelease } from './fetch.js';
import type { PuppetOptions } from './options.js';
import { withScratchLink } from './publish.js';

/** The plan is the result, so Puppet's own account of it is shown only on request. Its diffs could hold secrets. */
function hushed(io: Io, { verbose }: PuppetOptions): Io {
  return { ...io, emit: (kind, text) => io.emit(kind === 'output' && !verbose ? 'debug' : kind, text) };
}

async function preview(draft: RunRecord, options: FetchOptions, io: Io): Promise<RunRecord> {
  checkAccess(options);
  const { paths, layout, policy } = options;
  const puppet = await loadPuppet(options.puppet, paths, io);
  const claim = {
    id: draft.id,
    command: 'plan',
    puppet,
    agentLockFile: puppet.paths.agent_catalog_run_lockfile,
  } as const;
  return withRelease(claim, options, io, async (choice, lock) => {
    const { release, node } = choice;
    noteWouldWait(choice, options, io.emit);
    io.emit('step', `Planning ${release.folder?.path ?? release.branch}`);
    const { digest, failure } = await withLauncher(
      { puppet, lock, paths, warmUp: false },
      options.puppet,
      io.emit,
      (launcher) =>
        withScratchLink(release, options, (code) =>
          apply({ launcher, code, layout, node, preview: true }, options.puppet, hushed(io, options.puppet)),
        ),
    );
    const planned = concluded({ ...draft, ...choiceFacts(choice, draft), ...releaseFacts(release) }, digest, failure);
    return withDetailedExitCode(planned, policy.detailedExitcodes && digest ? pendingIn(digest) : 0);
  });
}

/** A no-op run that leaves no trace in the agent's state or the history. Its changes carry values and diffs. */
export async function plan(options: FetchOptions, io: Io): Promise<RunRecord> {
  const draft = { ...newRecord(), noop: true, trial: true, dir: folderPath(options.source) };
  const elapsed = stopwatch();
  const record = await preview(draft, options, io).catch((error: unknown): RunRecord => {
    const failed = failedWith(draft, asFailure(error, 'apply'));
    return error instanceof NotNow ? { ...failed, outcome: error.outcome } : failed;
  });
  return { ...record, seconds: elapsed() };
}
