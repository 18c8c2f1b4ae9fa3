import { folderPath } from '../code/source/folder-source.js';
import { clockTime, disabledMessage, hasExpired } from '../contract/hold.js';
import { failedAtOnce, failedWith, newRecord, type RunRecord } from '../contract/run-record.js';
import type { PuppetConf } from '../puppet/conf.js';
import { loadPuppet, type Puppet } from '../puppet/setup.js';
import { checkState, ensureState } from '../state/directories.js';
import { readDisabled, syncDisableLock } from '../state/disable.js';
import { recordFailedStart } from '../state/history/recorder.js';
import { saveRun } from '../state/history/save.js';
import type { HeldLock } from '../state/lock/lock.js';
import type { Paths } from '../state/paths.js';
import { forgetEndedPin, readPin } from '../state/pin.js';
import { publishStatus } from '../state/status.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit, Io } from '../system/events.js';
import { asFailure, EXIT, Failure, notNow } from '../system/failure.js';
import { requireRoot } from '../system/files/ownership.js';
import { timeIn } from '../system/time/duration.js';
import { sweepWithoutLock, withMachineLock } from './lock.js';
import type { Options } from './options.js';
import { scopeOf } from './scope.js';
import { splay } from './splay.js';

type AdmitOptions = Options<'paths' | 'source' | 'puppet' | 'policy' | 'config'>;

function draftFor(options: AdmitOptions, conf: PuppetConf = {}, emit?: Emit): RunRecord {
  const { file: configFile, stale: staleConfig } = options.config;
  return { ...newRecord(), ...scopeOf(options, conf, emit), dir: folderPath(options.source), configFile, staleConfig };
}

/** Clears away a disable or a pin that has ended, and says why one that seems to have ended still holds. */
function reviewHolds(lockFile: string, paths: Paths, emit: Emit): void {
  bestEffort("bring the agent's disable lock up to date", emit, () => syncDisableLock(lockFile, paths));
  bestEffort('remove the pin that has ended', emit, () => forgetEndedPin(paths));
  for (const [name, hold] of Object.entries({ disable: readDisabled(lockFile, paths), pin: readPin(paths) })) {
    if (!hold?.until) continue;
    const shows = `The clock shows ${clockTime(timeIn(0))}`;
    if (hasExpired(hold)) {
      const next = 'It ends at the next run, unless the clock is set back.';
      emit(
        'warning',
        `${shows}, weeks after the last run.\nThat may be wrong, so the ${name} still applies to this run.\n${next}`,
      );
    } else if (Date.parse(hold.at) > Date.now()) {
      const fix = `If the clock is right now, end it with "papply ${name === 'pin' ? 'unpin' : 'enable'}".`;
      emit(
        'warning',
        `${shows}, which is before the ${name} was set.\nIt lasts until ${clockTime(hold.until)}.\n${fix}`,
      );
    }
  }
}

function refuseIfDisabled(lockFile: string, { paths, policy }: AdmitOptions): void {
  const disabled = policy.ignoreDisabled ? null : readDisabled(lockFile, paths);
  if (!disabled) return;
  const message = disabledMessage(disabled);
  throw notNow('disabled', message, 'Resume them with "papply enable", or run once with --ignore-disabled.');
}

/** Records why a run did not start. */
async function recordRefusal(
  error: unknown,
  puppet: Puppet | undefined,
  options: AdmitOptions,
  io: Io,
): Promise<RunRecord> {
  const { paths, config } = options;
  const draft = { ...draftFor(options, puppet?.conf), seconds: 0 };
  // Nothing had begun, so a shutdown in a splay or a wait is no failure of the machine's.
  if (io.signal.aborted) return failedWith(draft, asFailure(io.signal.reason, 'settings'));
  if (!(error instanceof Failure) || error.exitCode !== EXIT.notNow) {
    const failed = failedWith(draft, config.failure ?? asFailure(error, 'apply'));
    recordFailedStart(paths, failed, puppet?.paths, io.emit);
    return failed;
  }
  const refused = failedWith(draft, error);
  saveRun(paths, refused, io.emit);
  if (error.kind === 'disabled') {
    // No run may come to sweep for weeks.
    await sweepWithoutLock(paths, io.emit);
    publishStatus(paths, puppet?.paths, io.emit);
  }
  return refused;
}

/** Does `work` with the lock, after any splay, if runs are enabled. Otherwise it gives the record of why not. */
export async function whenAllowedToRun(
  options: AdmitOptions,
  io: Io,
  work: (draft: RunRecord, puppet: Puppet, lock: HeldLock) => Promise<RunRecord>,
): Promise<RunRecord> {
  const { paths, policy, config } = options;
  try {
    requireRoot(policy);
    checkState(paths);
  } catch (error) {
    // There is no state that this run may write to. A config file that is closed is only a symptom of not being root.
    const failure = asFailure(error, 'settings');
    return failedAtOnce(failure.exitCode === EXIT.notRoot ? failure : (config.failure ?? failure));
  }

  let found: Puppet | undefined;
  try {
    await splay(policy, io);
    bestEffort('write to the state directory', io.emit, () => ensureState(paths));
    const puppet = await loadPuppet(options.puppet, paths, io);
    found = puppet;
    const lockFile = puppet.paths.agent_disabled_lockfile;
    reviewHolds(lockFile, paths, io.emit);
    refuseIfDisabled(lockFile, options);
    const draft = draftFor(options, puppet.conf, io.emit);
    const claim = {
      id: draft.id,
      command: 'run',
      wait: policy.wait,
      agentLockFile: puppet.paths.agent_catalog_run_lockfile,
    } as const;
    return await withMachineLock({ ...claim, puppet }, paths, io, (lock) => {
      refuseIfDisabled(lockFile, options);
      return work({ ...draft, startedAt: new Date().toISOString() }, puppet, lock);
    });
  } catch (error) {
    return recordRefusal(error, found, options, io);
  }
}
