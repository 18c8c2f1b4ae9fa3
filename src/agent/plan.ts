import { join } from 'node:path';
import { failedWith, newRecord, type RunRecord } from '../contract/run-record.js';
import { type ApplyOptions, apply } from '../puppet/apply.js';
import { withLauncher } from '../puppet/launch.js';
import { loadPuppet, type SetupOptions } from '../puppet/setup.js';
import { linkedReleases } from '../release/store.js';
import { stopwatch } from '../system/duration.js';
import type { Io } from '../system/events.js';
import { asFailure, NotNow } from '../system/failure.js';
import { remove, temporaryName } from '../system/files.js';
import { choiceFacts } from './choose/choose.js';
import { concluded, pendingIn, withDetailedExitCode } from './conclude.js';
import { type LookAheadOptions, lookAhead, prepareToLookAhead } from './look-ahead.js';
import { prune, publish } from './publish.js';

export interface PlanOptions extends LookAheadOptions, Omit<SetupOptions, 'paths'>, ApplyOptions {
  detailedExitcodes: boolean;
}

/** The plan is the result, so Puppet's own account of it is shown only on request. Its diffs could hold secrets. */
function hushed(io: Io, { verbose }: PlanOptions): Io {
  return { ...io, emit: (kind, text) => io.emit(kind === 'output' && !verbose ? 'debug' : kind, text) };
}

async function preview(draft: RunRecord, options: PlanOptions, io: Io): Promise<RunRecord> {
  prepareToLookAhead(options);
  const { paths } = options;
  const puppet = await loadPuppet(options, io);
  const job = {
    id: draft.id,
    command: 'plan',
    puppet,
    agentLockFile: puppet.paths.agent_catalog_run_lockfile,
  } as const;
  return lookAhead(job, options, io, async (choice, release, lock) => {
    io.emit('step', `Planning ${release.branch}`);
    const isCurrent = linkedReleases(paths).get(join(paths.environments, release.environment)) === release.id;
    const scratch = temporaryName(paths.scratchEnvironments);
    try {
      const code = publish(release, options, isCurrent ? undefined : scratch);
      const { digest, failure } = await withLauncher(
        { install: puppet.install, lock, warmUp: false, emit: io.emit },
        options,
        (launcher) => apply({ puppet, launcher, code, node: choice.node, preview: true }, options, hushed(io, options)),
      );
      const { commit, subject } = release;
      const record = concluded({ ...draft, ...choiceFacts(choice), commit, subject }, digest, failure);
      return withDetailedExitCode(record, options.detailedExitcodes && digest ? pendingIn(digest) : 0);
    } finally {
      remove(scratch);
      prune(paths, release, io.emit, true);
    }
  });
}

/** A no-op run that leaves no trace in the agent's state or the history. Its changes carry values and diffs. */
export async function plan(options: PlanOptions, io: Io): Promise<RunRecord> {
  const draft = { ...newRecord(), noop: true };
  const elapsed = stopwatch();
  const record = await preview(draft, options, io).catch((error: unknown): RunRecord => {
    const failed = failedWith(draft, asFailure(error, 'apply'));
    return error instanceof NotNow ? { ...failed, outcome: error.outcome } : failed;
  });
  return { ...record, seconds: elapsed() };
}
