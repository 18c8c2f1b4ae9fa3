import { withEngine } from '../puppet/launch.js';
import { loadPuppet, type Puppet, type SetupOptions } from '../puppet/setup.js';
import { requireRepo } from '../repo/address.js';
import type { Io } from '../system/events.js';
import { asFailure, EXIT, Failure } from '../system/failure.js';
import { attempt } from '../system/files.js';
import { keyOf } from '../system/hash.js';
import { requireRoot } from '../system/ownership.js';
import { changeKey } from './change-key.js';
import { type Choice, choose } from './choose.js';
import { announceFailure, type ConvergeOptions, converge, type Machine } from './converge.js';
import { clearExpiredDisable, disabledMessage, readDisabled } from './disable.js';
import { store } from './history.js';
import { type LockOptions, withLock } from './lock.js';
import { readMemory, remember } from './memory.js';
import { NotNow } from './not-now.js';
import { readPin } from './pin.js';
import { prune } from './publish.js';
import { concluded, failedWith, newRecord, type RunRecord, withDetailedExitCode } from './record.js';
import { type Recording, recorded } from './recorder.js';
import { type SplayOptions, splay } from './splay.js';
import { checkState, ensureState } from './state.js';
import { publishStatus } from './status.js';
import { noteOneOff } from './wanted.js';

export interface RunOptions extends ConvergeOptions, SetupOptions, LockOptions, SplayOptions {
  rootless: boolean;
  ifChanged: boolean;
  detailedExitcodes: boolean;
  ignoreDisabled?: boolean;
  ignorePin?: boolean;
  /** A poll of the daemon's: it skips whatever was last tried, even if that failed. */
  polling?: boolean;
  /** What is wrong with the config file. The run fails with it, so that monitoring sees. */
  configProblem?: Failure;
  /** Called once the run holds the lock and is going ahead. */
  onStart?: (id: string) => void;
}

function refuseIfDisabled(puppet: Puppet | Failure, options: RunOptions): void {
  if (puppet instanceof Failure) return;
  clearExpiredDisable(puppet.paths.agent_disabled_lockfile);
  const disabled = options.ignoreDisabled ? null : readDisabled(puppet.paths.agent_disabled_lockfile);
  if (!disabled) return;
  const message = disabledMessage(disabled);
  throw new NotNow('disabled', message, 'Resume them with "papply enable", or run once with --ignore-disabled.');
}

/** What the record can say once the choice is made. */
export function choiceFacts({ wish, target }: Choice): Partial<RunRecord> {
  const { branch = null, environment = null } = target ?? wish;
  return { branch, environment, branchFrom: wish.from, wantedCommit: target?.commit ?? null };
}

async function manage(machine: Machine, options: RunOptions, { io, trouble, note }: Recording): Promise<RunRecord> {
  const { stateDir } = options;
  const { puppet } = machine;
  const memory = readMemory(stateDir);
  const repeats = (key: string): boolean => Boolean(options.polling) && key === memory.attempted;
  const pin = options.ignorePin ? null : readPin(stateDir);
  const choice = await choose(
    {
      puppet,
      pin,
      trouble,
      skip(target, node) {
        const key = changeKey(target, node, puppet, options);
        return repeats(key) || (options.ifChanged && key === memory.settled);
      },
    },
    options,
    io,
  );
  const { target, problem, node } = choice;
  const known = note(choiceFacts(choice));
  // A commit that an outage kept from being fetched has not been tried yet.
  const attempted =
    target && !problem?.outage ? changeKey(target, node, puppet, options) : keyOf(problem?.stage, problem?.outage);
  if (!choice.release && (!problem || repeats(attempted))) {
    return { ...known, outcome: 'skipped', exitCode: EXIT.ok, commit: memory.applied[0]?.commit ?? null };
  }

  publishStatus(options, puppet.paths);
  const { release, digest, failure, fallback, fallbackFailed } = await converge(choice, machine, options, io);
  remember(stateDir, { attempted: io.signal.aborted ? null : attempted });
  if (choice.release) prune(stateDir, choice.release);
  if (target && digest && !digest.noop && !fallback) noteOneOff(target, choice.wish, options, node, io.emit);

  const { commit = null, subject = null, branch = known.branch, environment = known.environment } = release ?? {};
  const outageSince = failure?.outage && !fallbackFailed ? known.startedAt : null;
  const record = concluded({ ...known, branch, environment, commit, subject, fallback, outageSince }, digest, failure);
  // Values and diffs can hold secrets, and records travel.
  const changes = record.changes.map(({ from, to, diff, ...change }) => change);
  return withDetailedExitCode({ ...record, changes }, options.detailedExitcodes ? (digest?.resources.changed ?? 0) : 0);
}

async function failOnConfig(machine: Machine, problem: Failure, options: RunOptions, io: Io): Promise<never> {
  remember(options.stateDir, { settled: null, attempted: null });
  await announceFailure(machine, problem, {}, options, io);
  throw problem;
}

async function locked(draft: RunRecord, puppet: Puppet | Failure, options: RunOptions, io: Io): Promise<RunRecord> {
  const paths = puppet instanceof Failure ? undefined : puppet.paths;
  const claim = { id: draft.id, command: 'run', agentLockFile: paths?.agent_catalog_run_lockfile } as const;
  try {
    refuseIfDisabled(puppet, options);
    return await withLock(claim, options, io, async (guard) => {
      refuseIfDisabled(puppet, options);
      return recorded(options, { ...draft, startedAt: new Date().toISOString() }, io, async (recording) => {
        options.onStart?.(draft.id);
        if (puppet instanceof Failure) throw options.configProblem ?? puppet;
        return withEngine({ install: puppet.install, guard, warmUp: !options.ifChanged }, options, (engine) =>
          options.configProblem
            ? failOnConfig({ puppet, engine }, options.configProblem, options, recording.io)
            : manage({ puppet, engine }, options, recording),
        );
      });
    });
  } catch (error) {
    if (!(error instanceof NotNow)) throw error;
    const record = { ...failedWith(draft, error), outcome: error.outcome, seconds: 0 };
    store(options, record);
    return record;
  } finally {
    publishStatus(options, paths);
  }
}

/** One run, as an agent would make it. It never throws: every end is in the record. */
export async function run(options: RunOptions, io: Io): Promise<RunRecord> {
  try {
    if (!options.configProblem) requireRepo(options);
    requireRoot(options);
    checkState(options);
    await splay(options, io);
    attempt(() => ensureState(options));
    const puppet = await loadPuppet(options, io.signal).catch((error: unknown) => asFailure(error, 'apply'));
    return await locked(newRecord(), puppet, options, io);
  } catch (error) {
    const failure = asFailure(error, 'settings');
    // A config file that is closed to this user is only a symptom of not being root.
    const cause = failure.exitCode === EXIT.notRoot ? failure : (options.configProblem ?? failure);
    return { ...failedWith(newRecord(), cause), seconds: 0 };
  }
}
