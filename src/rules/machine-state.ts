// How is a machine? Status, Nagios, Prometheus, the fleet's table and page, and promotion all read this one answer.

import { type FailedRefresh, isKnownToCarry } from '../contract/bad-change.js';
import { failingIn } from '../contract/health.js';
import { hasExpired, pinInForce, rejectionOf } from '../contract/hold.js';
import { outcomeOf, type ReadRecord } from '../contract/run-record.js';
import type { Status } from '../contract/status.js';
import { clip, shortCommit } from '../system/text/text.js';
import { CLOCK_SLACK, formatDuration, secondsSince } from '../system/time/duration.js';
import { failedOutsideCode } from './run-result.js';
import { causeByKind, causeOf } from './run-summary.js';

/** In the order of Nagios's exit codes. */
export const CHECK_STATES = ['OK', 'WARNING', 'CRITICAL', 'UNKNOWN'] as const;
export type CheckState = (typeof CHECK_STATES)[number];

/** Worst first. */
export const CONDITIONS = ['unverified', 'failing', 'silent', 'disabled', 'pinned', 'held-back', 'fine'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** How far a machine is with one commit. `applied` means that it is on it, and that it was good there. */
export type Progress = 'applied' | 'failed' | 'not-yet';

/** The seconds for which a machine may be quiet. Past `criticalAge`, it is stale. */
export interface AgeLimits {
  warnAge: number;
  criticalAge: number;
}

export interface Circumstances extends AgeLimits {
  /** Milliseconds since 1970. */
  now: number;
  /** When the status was written, if it is not being read live. */
  checkedInAt?: string;
  /** The newest commit of the branch that the machine follows, if that is known. */
  tip?: string | null;
}

export interface MachineState {
  /** The status as of now: a disable or a pin may have ended since a check-in. */
  status: Status;
  /** The branch of its usual runs, whatever a pin or a run by hand has applied since. */
  follows: string | null;
  tip: string | null;
  /** The branch that it is on, which the views show. Before its first run, the one that it follows. */
  onBranch: string | null;
  /** Null if the tip is not known. */
  progress: Progress | null;
  /** Whether it is on anything but the tip. */
  behind: boolean;
  onRejected: boolean;
  /** Seconds since its last whole run, or since a later one found nothing new. */
  age: number | null;
  /** The time of that. For a disabled machine, when it was last heard from. */
  lastActiveAt: string | null;
  stale: boolean;
  /** All that apply, worst first. `fine` stands alone. */
  conditions: Condition[];
  /** Why it is failing, in the same words as every machine with that fault. */
  cause: string | null;
  /** What Nagios is told, with the worst reason first. */
  check: { state: CheckState; reasons: string[] };
}

const OUTAGE_GRACE = 3600;
const FORGOTTEN_PIN = 86_400;
const INTERVALS_OF_GRACE = 3;
const WORST_FIRST: readonly CheckState[] = ['CRITICAL', 'UNKNOWN', 'WARNING'];

type Problem = [CheckState, string];

/** The limits of a machine's own check. */
export function ownLimits({ interval }: Status): AgeLimits {
  return { warnAge: Math.max(7200, 3 * interval), criticalAge: Math.max(86_400, 6 * interval) };
}

/** The seconds after which a fleet takes a machine for stale. A run that is longer than the interval needs more. */
export function staleAfter({ interval, lastWholeRun }: Status): number {
  return INTERVALS_OF_GRACE * Math.max(interval, lastWholeRun?.seconds ?? 0);
}

export function followedBranch({ evidence }: Pick<Status, 'evidence'>): string | null {
  return evidence.follows;
}

export function hasFailed({ lastWholeRun: run }: Status): boolean {
  return run !== null && outcomeOf(run) === 'failed';
}

/** Whether the machine has yet to leave a commit that it rejected. A pin may keep it there on purpose. */
function isOnRejected(status: Status): boolean {
  return Boolean(status.current?.commit && !status.pin && rejectionOf(status, status.current.commit));
}

/** The refreshes that failed with a change that this commit still has. */
function failedRefreshesWith(commit: string | null | undefined, { failedRefreshes }: Status): FailedRefresh[] {
  return failedRefreshes.filter((each) => commit && isKnownToCarry(commit, each));
}

/** Those that count against the code that the machine is on. */
export function failedRefreshesNow(status: Status): FailedRefresh[] {
  return failedRefreshesWith(status.current?.snapshot ?? status.current?.commit, status);
}

export function progressWith(commit: string, status: Status): Progress {
  const { current, evidence, lastWholeRun: run } = status;
  // The evidence blames no commit for a run that was killed. Until the next run, it may have been this one's fault.
  const failsNow = hasFailed(status) && run?.wantedCommit === commit && !failedOutsideCode(run) && !run.heldBack;
  const failedBefore = evidence.failedOn.includes(commit) || failedRefreshesWith(commit, status).length > 0;
  if (failsNow || failedBefore || rejectionOf(status, commit)) return 'failed';
  return current?.commit === commit && current.good ? 'applied' : 'not-yet';
}

function failureText(run: ReadRecord): string {
  const { fallback, noop, error, health, rolledBack } = run;
  const failing = failingIn(health).map(({ name }) => `health check failed: ${clip(name, 100)}`);
  const back = rolledBack ? [`rolled back from ${shortCommit(rolledBack.from)} to ${shortCommit(rolledBack.to)}`] : [];
  const cause = causeByKind(run);
  const stage = `last run failed at stage ${error?.stage ?? 'apply'}${cause ? `: ${cause}` : ''}`;
  return [...failing, ...back].join('; ') || `${stage}${fallback && !noop ? ', so the fallback was applied' : ''}`;
}

function runProblem(status: Status, now: number): Problem | undefined {
  const { lastWholeRun: run, lastRun } = status;
  if (!run) return ['UNKNOWN', lastRun ? 'papply has made only trials' : 'papply has not run yet'];
  if (!hasFailed(status)) return undefined;
  const { error, outageSince, rolledBack, fallback } = run;
  // What looks like an outage just after a commit may be harm that going back could not undo.
  if (!outageSince || (rolledBack && !fallback)) return ['CRITICAL', failureText(run)];
  const server = error?.stage === 'classify' ? 'the classifier' : 'git';
  const lasted = Math.abs(secondsSince(outageSince, now));
  const text = `${failureText(run)}; ${server} unreachable for ${formatDuration(lasted, 2)}`;
  return [lasted < OUTAGE_GRACE ? 'WARNING' : 'CRITICAL', text];
}

function silenceProblem(quiet: number, stale: boolean, { disabled }: Status, warnAge: number): Problem | undefined {
  const state = stale ? 'CRITICAL' : 'WARNING';
  if (Number.isNaN(quiet)) return [state, 'the time of its last run is not known'];
  if (quiet < 0 && (stale || quiet < -CLOCK_SLACK)) return [state, 'last run is dated in the future; check the clock'];
  if (!stale && quiet <= warnAge) return undefined;
  return [state, `${disabled ? 'silent' : 'no regular run'} for ${formatDuration(quiet, 2)}`];
}

/** Whether a pin with no expiry has stood for so long that it needs a look. */
export function hasForgottenPin({ pin }: Status, now: number): boolean {
  return Boolean(pin?.ref && !pin.until && secondsSince(pin.at, now) > FORGOTTEN_PIN);
}

/** What needs a look apart from a failure or silence. None quotes a run's messages or a check's command. */
export function warningsAbout(status: Status, now: number): string[] {
  const { lastWholeRun, current, waiting, disabled, pin, checkIn } = status;
  const [unrefreshed] = hasFailed(status) ? [] : failedRefreshesNow(status);
  return [
    waiting?.reason === 'rejected'
      ? `holding back the rejected ${waiting.commit ? `commit ${shortCommit(waiting.commit)}` : 'snapshot'}`
      : isOnRejected(status) && `still on the rejected commit ${shortCommit(current?.commit ?? '')}`,
    unrefreshed && `${unrefreshed.resources[0] ?? 'a resource'} failed to refresh, and has not been refreshed since`,
    lastWholeRun?.staleConfig && 'the config file is missing or invalid, so the daemon uses an old copy',
    // Once one has arrived, the fleet's own check notices when they stop.
    checkIn && !checkIn.lastGoodAt && 'no check-in has ever arrived',
    disabled && `disabled${disabled.reason ? `: ${disabled.reason}` : ''}`,
    pin && !pin.ref && 'the pin file is damaged',
    pin &&
      hasForgottenPin(status, now) &&
      `pinned to ${pin.ref} for ${formatDuration(secondsSince(pin.at, now), 2)}, with no expiry`,
  ].filter((text) => typeof text === 'string');
}

function conditionsOf(status: Status, stale: boolean): Condition[] {
  const { disabled, pin, waiting, lastWholeRun } = status;
  const applies: Partial<Record<Condition, unknown>> = {
    failing: hasFailed(status),
    silent: stale || (!lastWholeRun && !disabled),
    disabled,
    pinned: pin,
    'held-back': waiting || isOnRejected(status),
  };
  const found = CONDITIONS.filter((condition) => applies[condition]);
  return found.length > 0 ? found : ['fine'];
}

function asOf(now: number, status: Status, stale: boolean): Status {
  const { disabled, pin, running } = status;
  return {
    ...status,
    disabled: disabled && !hasExpired(disabled, now) ? disabled : null,
    pin: pinInForce(pin, now),
    running: stale ? null : running,
  };
}

export function stateOf(reported: Status, circumstances: Circumstances): MachineState {
  const { now, checkedInAt, tip = null, warnAge, criticalAge } = circumstances;
  const run = reported.lastWholeRun;
  const lastRanAt = run && (reported.lastCheckAt ?? run.startedAt);
  // A pin checks in too, so a check-in does not show that the schedule lives. Only a disabled machine has no more to give.
  const lastActiveAt = reported.disabled ? (checkedInAt ?? new Date(now).toISOString()) : lastRanAt;
  const since = lastActiveAt ?? checkedInAt;
  const quiet = since === undefined ? 0 : secondsSince(since, now);
  // A time that is none, or far in the future, would never grow old.
  const stale = !(Math.abs(quiet) <= criticalAge);
  const status = checkedInAt ? asOf(now, reported, stale) : reported;

  const problems = [
    runProblem(status, now),
    silenceProblem(quiet, stale, reported, warnAge),
    ...warningsAbout(status, now).map((text): Problem => ['WARNING', text]),
  ]
    .filter((problem) => problem !== undefined)
    .sort(([a], [b]) => WORST_FIRST.indexOf(a) - WORST_FIRST.indexOf(b));
  return {
    status,
    follows: followedBranch(status),
    tip,
    onBranch: status.current ? status.current.branch : followedBranch(status),
    progress: tip ? progressWith(tip, status) : null,
    behind: tip !== null && status.current?.commit !== tip,
    onRejected: isOnRejected(status),
    age: lastRanAt ? Math.max(0, Math.round(secondsSince(lastRanAt, now))) : null,
    lastActiveAt,
    stale,
    conditions: conditionsOf(status, stale),
    cause: run && causeOf(run),
    check: { state: problems[0]?.[0] ?? 'OK', reasons: problems.map(([, reason]) => reason) },
  };
}
