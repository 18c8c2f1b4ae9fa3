import type { Streak } from '../../contract/evidence.js';
import { failsOwnCheck, REACH_CHECK } from '../../contract/health.js';
import type { ReadRecord } from '../../contract/run-record.js';
import { outcomeOf } from '../../contract/run-record.js';
import { isFromSignal } from '../../system/failure.js';

const FAILURES_KEPT = 20;

/** A streak, and whether the machine has checks that only a real run can confirm. */
export type CheckedStreak = Streak & { checked: boolean };

/** When its health checks had passed. */
function endOf({ startedAt, seconds }: ReadRecord): string {
  return new Date(Date.parse(startedAt) + (seconds ?? 0) * 1000).toISOString();
}

/** A pin proves nothing, and 1.0.0, which noted no config file, did not mark its tagged runs. */
function isProof(run: ReadRecord): boolean {
  const isGood = outcomeOf(run) !== 'failed' && run.noop === false;
  return isGood && !run.dir && run.branchFrom !== 'pin' && run.configFile !== undefined;
}

/** A trial or an outage says nothing against the commit, as long as it left the machine on it. */
function leavesAlone(run: ReadRecord, { commit }: Streak): boolean {
  if (!run.trial && !run.outageSince) return false;
  return run.noop === true || (!run.snapshot && !run.rolledBack && (run.commit ?? commit) === commit);
}

/** The streak after one more run. A poll that skips confirms it only where there is no health check to run. */
export function streakAfter(before: CheckedStreak | null, run: ReadRecord): CheckedStreak | null {
  const { branch, commit } = run;
  const same = before?.commit === commit && before.branch === branch ? before : null;
  if (run.outcome === 'skipped') {
    const confirms = same && !same.checked && !run.trial && run.branchFrom !== 'pin';
    return confirms ? { ...same, confirmedAt: endOf(run) } : before;
  }
  if (before && leavesAlone(run, before)) return before;
  if (run.trial || !isProof(run) || !branch || !commit) return null;
  const now = endOf(run);
  // A clock that was put back begins it anew.
  const since = same && same.confirmedAt <= now ? same.since : now;
  const checked = (run.health?.checks ?? []).some(({ name }) => name !== REACH_CHECK);
  return { branch, commit, since, confirmedAt: now, checked };
}

/** The commits that a run speaks against. An outage, a kill or Ctrl-C is not a commit's fault. */
function blamedBy(run: ReadRecord): string[] {
  const { commit, wantedCommit, rolledBack, resources, health } = run;
  const left = rolledBack ? [rolledBack.from] : [];
  if (outcomeOf(run) !== 'failed' || run.seconds === null || isFromSignal(run.exitCode)) return left;
  const wentBadly = (resources?.failed ?? 0) > 0 || failsOwnCheck(health);
  const tried = run.heldBack ? commit : wantedCommit;
  const isExplained = rolledBack !== null || run.outageSince !== null;
  return [...left, ...(tried && !isExplained ? [tried] : []), ...(commit && wentBadly ? [commit] : [])];
}

/** The commits that count as failed after one more run. Only a real run of a commit that goes well clears it. */
export function failedOnAfter(before: readonly string[], run: ReadRecord): string[] {
  if (run.trial || run.dir || run.outcome === 'skipped') return [...before];
  const cleared = outcomeOf(run) === 'failed' || run.noop ? null : run.commit;
  return [...new Set([...blamedBy(run), ...before])].filter((commit) => commit !== cleared).slice(0, FAILURES_KEPT);
}
