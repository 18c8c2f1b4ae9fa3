import { hasExpired, pinInForce } from '../../../contract/hold.js';
import type { Status } from '../../../contract/status.js';
import { rejectionOf } from '../../../state/ledger/ledger.js';
import { healthOf } from '../../../state/nagios.js';
import { formatDuration, secondsSince } from '../../../system/time/duration.js';
import { statusDetail } from '../jobs/status.js';
import { followedBy, isBehind, newestTips, type Tips } from './behind.js';
import { CONDITIONS, type Condition, type Machine, type Word } from './machine.js';

const INTERVALS_OF_GRACE = 3;
/** For a machine that cannot say its own. */
const USUAL_INTERVAL = 1800;
const ANY_AGE = { warnAge: Number.POSITIVE_INFINITY, criticalAge: Number.POSITIVE_INFINITY };

/** The seconds for which a machine may be quiet. A run that is longer than the interval needs more. */
export function graceFor(status: Status | null): number {
  return INTERVALS_OF_GRACE * Math.max(status?.interval ?? USUAL_INTERVAL, status?.lastWholeRun?.seconds ?? 0);
}

/** A pin checks in too, so a fresh check-in does not show that the schedule lives. Only a disabled machine has no more to give. */
function lastActivity(status: Status, checkedInAt: string | undefined): string | null {
  if (status.disabled) return checkedInAt ?? new Date().toISOString();
  return status.lastCheckAt ?? status.lastWholeRun?.startedAt ?? null;
}

function conditionsOf({ outcome }: Word['result'], status: Status, stale: boolean): Condition[] {
  const { disabled, pin, waiting, current, lastWholeRun } = status;
  const holds: Partial<Record<Condition, unknown>> = {
    failing: outcome === 'failed',
    silent: stale || (!lastWholeRun && !disabled),
    disabled,
    pinned: pin,
    'held-back': waiting || (current?.commit && !pin && rejectionOf(status, current.commit)),
  };
  const found = CONDITIONS.filter((condition) => holds[condition]);
  return found.length > 0 ? found : ['fine'];
}

/** A check-in is a picture from some time ago, and its holds may have ended since. */
function asOfNow(status: Status, stale: boolean): Status {
  const { disabled, pin, running } = status;
  return {
    ...status,
    disabled: disabled && !hasExpired(disabled) ? disabled : null,
    pin: pinInForce(pin),
    running: stale ? null : running,
  };
}

function unheard({ result, sightings, ...word }: Word): Machine {
  const check = { state: 'CRITICAL' as const, reasons: [result.outcome === 'failed' ? 'no status' : result.outcome] };
  return {
    ...result,
    ...word,
    follows: null,
    stale: result.outcome === 'missing',
    lastActiveAt: null,
    conditions: ['silent'],
    check,
  };
}

function judged(word: Word, tips: Tips, staleAfter: number | undefined): Machine {
  if (!word.status) return unheard(word);
  const { result, checkedInAt, versions, recentRuns } = word;
  const lastActiveAt = lastActivity(word.status, word.checkedInAt);
  const since = lastActiveAt ?? word.checkedInAt;
  const quiet = since === undefined ? 0 : secondsSince(since);
  // A time that is none, or far in the future, would never grow old.
  const stale = !(Math.abs(quiet) <= (staleAfter ?? graceFor(word.status)));
  const status = word.checkedInAt ? asOfNow(word.status, stale) : word.status;
  const { state, reasons } = healthOf(status, ANY_AGE);
  const silence = quiet > 0 ? `silent for ${formatDuration(quiet, 2)}` : 'its clock cannot tell when it last ran';
  // Objects that are made by spreading are slow enough to show in a large fleet.
  return Object.assign({ host: result.host }, result, statusDetail(status), {
    checkedInAt,
    versions,
    recentRuns,
    status,
    follows: followedBy(status, tips),
    behind: isBehind(status, tips),
    stale,
    lastActiveAt,
    conditions: conditionsOf(result, status, stale),
    check: stale ? { state: 'CRITICAL' as const, reasons: [silence, ...reasons] } : { state, reasons },
  });
}

/** Adds what follows from the time, and from all the machines together. */
export function judge(words: readonly Word[], staleAfter?: number): Machine[] {
  const tips = newestTips(words);
  return words.map((word) => judged(word, tips, staleAfter));
}
