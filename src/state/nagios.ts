import { failingIn } from '../contract/health.js';
import type { ReadRecord } from '../contract/run-record.js';
import { outcomeOf } from '../contract/run-record.js';
import type { Status } from '../contract/status.js';
import { clip, shortCommit } from '../system/text/text.js';
import { CLOCK_SLACK, formatDuration, secondsSince } from '../system/time/duration.js';
import { rejectionOf } from './ledger/ledger.js';

/** In the order of Nagios's exit codes. */
export const STATES = ['OK', 'WARNING', 'CRITICAL', 'UNKNOWN'] as const;
export type HealthState = (typeof STATES)[number];

export interface Health {
  state: HealthState;
  /** Worst first. */
  reasons: string[];
  /** Seconds since the machine last ran or checked for a change. */
  age: number | null;
}

export interface AgeLimits {
  warnAge: number;
  criticalAge: number;
}

const OUTAGE_GRACE = 3600;
const FORGOTTEN_PIN = 86_400;

type Finding = [HealthState, string];

function failureText({ fallback, noop, error, health, rolledBack }: ReadRecord): string {
  const failing = failingIn(health).map(({ name }) => `health check failed: ${clip(name, 100)}`);
  const back = rolledBack ? [`went back from ${shortCommit(rolledBack.from)} to ${shortCommit(rolledBack.to)}`] : [];
  const stage = `last run failed at stage ${error?.stage ?? 'apply'}`;
  return [...failing, ...back].join('; ') || `${stage}${fallback && !noop ? ', so the fallback was applied' : ''}`;
}

function judgeRun(run: ReadRecord): Finding[] {
  if (outcomeOf(run) !== 'failed') return [];
  const { error, outageSince, rolledBack, fallback } = run;
  const what = failureText(run);
  // What looks like an outage just after a commit may be harm that going back could not undo.
  if (!outageSince || (rolledBack && !fallback)) return [['CRITICAL', what]];
  const server = error?.stage === 'classify' ? 'the classifier' : 'git';
  const lasted = Math.abs(secondsSince(outageSince));
  return [
    [
      lasted < OUTAGE_GRACE ? 'WARNING' : 'CRITICAL',
      `${what}; ${server} out of reach for ${formatDuration(lasted, 2)}`,
    ],
  ];
}

function judgeAge(age: number, { warnAge, criticalAge }: AgeLimits): Finding[] {
  if (age < -CLOCK_SLACK) return [['WARNING', 'last run is dated in the future; check the clock']];
  if (age <= Math.min(warnAge, criticalAge)) return [];
  return [[age > criticalAge ? 'CRITICAL' : 'WARNING', `no whole run for ${formatDuration(age, 2)}`]];
}

export function healthOf(status: Status, limits: AgeLimits): Health {
  const { lastRun, lastWholeRun, lastCheckAt, current, rejected, waiting, disabled, pin } = status;
  const held: Finding[] = [];
  if (waiting?.reason === 'rejected')
    held.push([
      'WARNING',
      `holding back the rejected ${waiting.commit ? `commit ${shortCommit(waiting.commit)}` : 'snapshot'}`,
    ]);
  else if (current?.commit && !pin && rejectionOf({ rejected }, current.commit))
    held.push(['WARNING', `still on the rejected commit ${shortCommit(current.commit)}`]);
  if (lastWholeRun?.staleConfig)
    held.push(['WARNING', 'the config file is gone or bad, so the daemon uses an old copy']);
  if (disabled) held.push(['WARNING', `disabled${disabled.reason ? `: ${disabled.reason}` : ''}`]);
  if (pin && !pin.ref) held.push(['WARNING', 'the pin file is damaged']);
  else if (pin && !pin.until && secondsSince(pin.at) > FORGOTTEN_PIN) {
    held.push(['WARNING', `pinned to ${pin.ref} for ${formatDuration(secondsSince(pin.at), 2)}, with no expiry`]);
  }
  if (!lastWholeRun) {
    const never = lastRun
      ? `papply has ${lastRun.dir ? 'only tried a folder' : 'made only no-op or tagged runs'}`
      : 'papply has not run yet';
    return { state: 'UNKNOWN', reasons: [never, ...held.map(([, reason]) => reason)], age: null };
  }

  const age = secondsSince(lastCheckAt ?? lastWholeRun.startedAt);
  // A disabled machine is not expected to run, and is already a warning.
  const findings = [...judgeRun(lastWholeRun), ...(disabled ? [] : judgeAge(age, limits)), ...held];
  findings.sort(([a], [b]) => STATES.indexOf(b) - STATES.indexOf(a));
  return {
    state: findings[0]?.[0] ?? 'OK',
    reasons: findings.map(([, reason]) => reason),
    age: Math.max(0, Math.round(age)),
  };
}
