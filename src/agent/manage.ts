import type { EncAnswer } from '../classify/answer.js';
import type { RunRecord } from '../contract/run-record.js';
import type { Revision } from '../source/git-resolve.js';
import type { Recording } from '../state/history/recorder.js';
import { readMemory, remember } from '../state/memory.js';
import { readPin } from '../state/pin.js';
import { EXIT } from '../system/failure.js';
import { keyOf } from '../system/hash.js';
import { choiceFacts, choose } from './choose/choose.js';
import { noteOneOff } from './choose/request.js';
import { changeKey } from './choose/skip.js';
import { concluded, withDetailedExitCode } from './conclude.js';
import { type ConvergeOptions, converge, type Machine } from './deploy.js';
import { prune } from './publish.js';

export interface ManageOptions extends ConvergeOptions {
  ifChanged: boolean;
  detailedExitcodes: boolean;
  ignorePin?: boolean;
  /** A poll of the daemon's: it skips whatever was last tried, even if that failed. */
  polling?: boolean;
}

/** The work of a run that holds the lock: choose, skip or converge, and say how it went. */
export async function manage(
  machine: Machine,
  options: ManageOptions,
  { io, trouble, note }: Recording,
): Promise<RunRecord> {
  const { paths } = options;
  const { puppet } = machine;
  const memory = readMemory(paths);
  // Someone's no-op run must not make the daemon think that it has tried that commit.
  const attemptKey = (target: Revision, node?: EncAnswer): string =>
    keyOf(changeKey(target, node, puppet, options), options.noop, options.puppetArgs);
  const repeats = (key: string): boolean => Boolean(options.polling) && key === memory.attempted;
  const skip = (target: Revision, node?: EncAnswer): boolean =>
    repeats(attemptKey(target, node)) ||
    (options.ifChanged && changeKey(target, node, puppet, options) === memory.settled);

  const choice = await choose({ puppet, pin: options.ignorePin ? null : readPin(paths), trouble, skip }, options, io);
  const { target, problem, node } = choice;
  const known = note(choiceFacts(choice));
  // A commit that an outage kept from being fetched has not been tried yet.
  const attempted = target && !problem?.outage ? attemptKey(target, node) : keyOf(problem?.stage, problem?.outage);
  if (!choice.release && (!problem || repeats(attempted))) {
    return { ...known, outcome: 'skipped', exitCode: EXIT.ok, commit: memory.applied[0]?.commit ?? null };
  }

  const { release, digest, failure, fallback, fallbackFailed } = await converge(choice, machine, options, io);
  remember(paths, { attempted: io.signal.aborted ? null : attempted }, io.emit);
  if (choice.release) prune(paths, choice.release, io.emit);
  if (target && digest && !digest.noop && !fallback) noteOneOff(target, choice.wish, options, node, io.emit);

  const { commit = null, subject = null, branch = known.branch, environment = known.environment } = release ?? {};
  const outageSince = failure?.outage && !fallbackFailed ? known.startedAt : null;
  const record = concluded({ ...known, branch, environment, commit, subject, fallback, outageSince }, digest, failure);
  // Values and diffs can hold secrets, and records travel.
  const changes = record.changes.map(({ from, to, diff, ...change }) => change);
  return withDetailedExitCode({ ...record, changes }, options.detailedExitcodes ? (digest?.resources.changed ?? 0) : 0);
}
