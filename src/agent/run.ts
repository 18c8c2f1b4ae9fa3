import { disabledMessage } from '../contract/hold.js';
import { failedWith, newRecord, type RunRecord } from '../contract/run-record.js';
import { withLauncher } from '../puppet/launch.js';
import { loadPuppet, type Puppet, type SetupOptions } from '../puppet/setup.js';
import { requireRepo } from '../repo/address.js';
import { checkState, ensureState } from '../state/directories.js';
import { clearExpiredDisable, readDisabled } from '../state/disable.js';
import { recorded } from '../state/history/recorder.js';
import { store } from '../state/history/store.js';
import { type LockOptions, withLock } from '../state/lock/lock.js';
import { remember } from '../state/memory.js';
import { publishStatus } from '../state/status.js';
import type { Io } from '../system/events.js';
import { asFailure, EXIT, Failure, NotNow } from '../system/failure.js';
import { requireRoot } from '../system/ownership.js';
import { bestEffort } from '../system/passed-over.js';
import { announceFailure, type Machine } from './deploy.js';
import { type ManageOptions, manage } from './manage.js';
import { type SplayOptions, splay } from './splay.js';
import { sweep, sweepWithoutLock } from './sweep.js';

export interface RunOptions extends ManageOptions, Omit<SetupOptions, 'paths'>, LockOptions, SplayOptions {
  rootless: boolean;
  ignoreDisabled?: boolean;
  /** What is wrong with the config file. The run fails with it, so that monitoring sees. */
  configProblem?: Failure;
  /** Called once the run holds the lock and is going ahead. */
  onStart?: (id: string) => void;
}

function refuseIfDisabled(puppet: Puppet | Failure, options: RunOptions, io: Io): void {
  if (puppet instanceof Failure) return;
  clearExpiredDisable(puppet.paths.agent_disabled_lockfile, io.emit);
  const disabled = options.ignoreDisabled ? null : readDisabled(puppet.paths.agent_disabled_lockfile);
  if (!disabled) return;
  const message = disabledMessage(disabled);
  throw new NotNow('disabled', message, 'Resume them with "papply enable", or run once with --ignore-disabled.');
}

async function failOnConfig(machine: Machine, problem: Failure, options: RunOptions, io: Io): Promise<never> {
  remember(options.paths, { settled: null, attempted: null }, io.emit);
  await announceFailure(machine, problem, {}, options, io);
  throw problem;
}

async function locked(draft: RunRecord, puppet: Puppet | Failure, options: RunOptions, io: Io): Promise<RunRecord> {
  const paths = puppet instanceof Failure ? undefined : puppet.paths;
  const claim = { id: draft.id, command: 'run', agentLockFile: paths?.agent_catalog_run_lockfile } as const;
  try {
    refuseIfDisabled(puppet, options, io);
    return await withLock(claim, options, io, async (lock) => {
      await sweep(options.paths, lock, io.emit, paths);
      refuseIfDisabled(puppet, options, io);
      return recorded(options.paths, { ...draft, startedAt: new Date().toISOString() }, io, async (recording) => {
        publishStatus(options.paths, paths, io.emit);
        options.onStart?.(draft.id);
        if (puppet instanceof Failure) throw options.configProblem ?? puppet;
        return withLauncher(
          { install: puppet.install, lock, warmUp: !options.ifChanged, emit: io.emit },
          options,
          (launcher) =>
            options.configProblem
              ? failOnConfig({ puppet, launcher }, options.configProblem, options, recording.io)
              : manage({ puppet, launcher }, options, recording),
        );
      });
    });
  } catch (error) {
    if (!(error instanceof NotNow)) throw error;
    await sweepWithoutLock(options.paths, io.emit);
    const record = { ...failedWith(draft, error), outcome: error.outcome, seconds: 0 };
    store(options.paths, record, io.emit);
    return record;
  } finally {
    publishStatus(options.paths, paths, io.emit);
  }
}

/** One run, as an agent would make it. It never throws: every end is in the record. */
export async function run(options: RunOptions, io: Io): Promise<RunRecord> {
  try {
    if (!options.configProblem) requireRepo(options);
    requireRoot(options);
    checkState(options.paths);
    await splay(options, io);
    bestEffort('write to the state directory', io.emit, () => ensureState(options.paths));
    const puppet = await loadPuppet(options, io).catch((error: unknown) => asFailure(error, 'apply'));
    return await locked(newRecord(), puppet, options, io);
  } catch (error) {
    const failure = asFailure(error, 'settings');
    // A config file that is closed to this user is only a symptom of not being root.
    const cause = failure.exitCode === EXIT.notRoot ? failure : (options.configProblem ?? failure);
    return { ...failedWith(newRecord(), cause), seconds: 0 };
  }
}
