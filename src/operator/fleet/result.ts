import type { HostHistory } from '../../contract/history.js';
import type { Disabled, Pin, Rejection } from '../../contract/hold.js';
import { outcomeOf, type ReadRecord } from '../../contract/run-record.js';
import type { Waiting } from '../../contract/status.js';
import type { Listed } from '../../rules/acceptance.js';
import { asFailure, type ErrorInfo, EXIT, Failure } from '../../system/failure.js';
import { Unreachable } from './ssh/unreachable.js';

const SUCCESSES = [
  'unchanged',
  'changed',
  'pending',
  'skipped',
  'never-ran',
  'answered',
  'saved',
  'went-back',
  'stayed',
] as const;
const FAILURES = ['failed', 'unreachable', 'busy', 'missing', 'unreadable', 'unverified'] as const;
/** A host that was left alone, held a commit back, or was still at work when the command was stopped. */
type Neither = 'disabled' | 'pinned' | 'held-back' | 'not-started' | 'running';

export type HostOutcome = (typeof SUCCESSES)[number] | (typeof FAILURES)[number] | Neither;

interface HostError extends Omit<ErrorInfo, 'stage'> {
  /** The host's own stage, or `connect`. */
  stage: string;
}

/** How a job went on one host. */
export interface JobResult {
  outcome: HostOutcome;
  run: ReadRecord | null;
  error: HostError | null;
  /** What the user should know of this host, although it is no error. */
  notes?: string[];
  /** Set if it failed because its papply cannot do what was asked. */
  tooOld?: true;
  /** Set if the error is the host's own refusal of a command. */
  refused?: true;
  /** The rest are there only where the command is about them. */
  disabled?: Disabled | null;
  pin?: Pin | null;
  /** The disable or pin that the host had before the command. */
  was?: Disabled | Pin | null;
  lastRun?: ReadRecord | null;
  running?: boolean;
  rejected?: Rejection[];
  waiting?: Waiting | null;
  behind?: boolean;
  stale?: boolean;
  /** The folder that the host is on until its next scheduled run. */
  triedFolder?: string | null;
  lastCheckAt?: string | null;
  certname?: string;
  /** Where its facts were saved. */
  file?: string;
  /** `older` counts the matches that a limit has cut off. */
  history?: HostHistory & { older?: { runs: number; events: number } };
  log?: string;
}

export interface HostResult extends JobResult, Listed {
  host: string;
  /** Tells it from another that has the same `host`. */
  installation?: string;
  /** Set if another machine has its certname. */
  twin?: true;
  /** Set if it is only a file in the store, which nothing shows to be a machine's. */
  stray?: true;
}

/** A name that no other result has. It is for reading, and no command takes it. */
export function labelOf({ host, installation }: Pick<HostResult, 'host' | 'installation'>): string {
  return installation ? `${host}/${installation}` : host;
}

/** A host that was only asked something, and answered. */
export const ANSWERED: JobResult = { outcome: 'answered', run: null, error: null };

export const succeeded = ({ outcome }: JobResult): boolean => SUCCESSES.some((each) => each === outcome);
export const failed = ({ outcome }: JobResult): boolean => FAILURES.some((each) => each === outcome);

export function isRetryable(result: JobResult): boolean {
  return failed(result) && !result.tooOld;
}

export function fromRecord(run: ReadRecord): JobResult {
  return { outcome: outcomeOf(run), run, error: run.error };
}

/** What the papply on a host said when it refused a command. */
export class Refusal extends Failure {}

export function fromError(thrown: unknown): JobResult {
  const failure = asFailure(thrown, 'apply');
  const error = failure.toJSON();
  if (failure instanceof Unreachable)
    return { outcome: 'unreachable', run: null, error: { ...error, stage: 'connect' } };
  if (failure.kind === 'too-old') return { outcome: 'failed', run: null, error, tooOld: true };
  const outcome = failure.exitCode === EXIT.notNow ? 'busy' : 'failed';
  return { outcome, run: null, error, ...(failure instanceof Refusal && { refused: true }) };
}

/** A host that was not touched, or not seen to its end, and why. */
export function withoutRun(outcome: HostOutcome, message: string, hint: string | null = null): JobResult {
  return { outcome, run: null, error: { stage: 'apply', message, hint } };
}

export function withNotes(result: JobResult, ...more: (string | undefined)[]): JobResult {
  const notes = [...(result.notes ?? []), ...more.filter((note) => note !== undefined)];
  return notes.length > 0 ? { ...result, notes } : result;
}
