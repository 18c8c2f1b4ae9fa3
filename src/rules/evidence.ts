// What a machine's runs add up to: which branch it follows, since when a commit has been good, and which ones failed.

import { REACH_CHECK } from '../contract/health.js';
import { outcomeOf, type ReadRecord } from '../contract/run-record.js';
import type { Evidence, Streak, TriedCommit } from '../contract/status.js';
import { isFromSignal } from '../system/failure.js';
import { keyOf } from '../system/hash.js';
import { secondsBetween, type Uptime } from '../system/time/uptime.js';
import { failedOutsideCode, resultOf } from './run-result.js';

/** Who named a branch, weakest first: a flag by hand, the settings or the classifier, a flag in the schedule. */
export const NAMED_BY = ['hand', 'settings', 'schedule'] as const;

/** The branch of a machine's usual runs. */
export interface Following {
  branch: string | null;
  environment: string | null;
  namedBy: (typeof NAMED_BY)[number];
  classified: boolean;
}

interface CheckedStreak extends Streak {
  /** Whether the machine has health checks, which only a real run can confirm. */
  checked: boolean;
  /** When it was last confirmed. */
  uptime?: Uptime;
  /** Stands for the modules that the Puppetfile leaves open. */
  modules?: string;
}

export interface Tally {
  following: Following | null;
  streak: CheckedStreak | null;
  failedOn: string[];
  tried: TriedCommit[];
}

export const EMPTY_TALLY: Tally = { following: null, streak: null, failedOn: [], tried: [] };
const FAILURES_KEPT = 20;
export const TRIED_KEPT = 10;

export function tallyAfter(before: Tally, run: ReadRecord): Tally {
  return {
    following: followingAfter(before.following, run),
    streak: streakAfter(before.streak, run),
    failedOn: failedOnAfter(before.failedOn, run),
    tried: triedAfter(before.tried, run),
  };
}

/** What a machine tells others of its tally. */
export function evidenceIn({ following, streak, failedOn, tried }: Tally): Evidence {
  const good = streak && {
    branch: streak.branch,
    commit: streak.commit,
    since: streak.since,
    confirmedAt: streak.confirmedAt,
  };
  return { follows: following?.branch ?? null, good, failedOn, tried };
}

const isStartedBySchedule = ({ startedBy }: ReadRecord): boolean => startedBy?.trigger === 'schedule';

function namedByIn(run: ReadRecord): Following['namedBy'] {
  if (run.branchFrom !== 'flag' && run.configFile !== null) return 'settings';
  return isStartedBySchedule(run) ? 'schedule' : 'hand';
}

/** Whether the run says what is wanted of this machine. */
function revealsFollowedBranch(run: ReadRecord, before: Following | null): boolean {
  if (run.trial || run.branchFrom === 'pin' || run.startedBy?.trigger === 'rollback') return false;
  if (run.wantedCommit || run.dir) return true;
  // A run that got no answer from the classifier names the config file's branch.
  if (before?.classified && (run.branchFrom === 'config' || run.branchFrom === 'default')) return false;
  // Without the server, an environment cannot be turned into a branch. A new one still shows that the machine has moved.
  return run.wantedBranch !== null || (run.environment !== null && run.environment !== before?.environment);
}

/** The branch that the machine follows after this run. A flag by hand never outranks the settings or the schedule. */
function followingAfter(before: Following | null, run: ReadRecord): Following | null {
  if (!revealsFollowedBranch(run, before)) return before;
  const namedBy = namedByIn(run);
  if (before && !isStartedBySchedule(run) && NAMED_BY.indexOf(namedBy) < NAMED_BY.indexOf(before.namedBy))
    return before;
  // 1.0.0 noted no wanted branch.
  const branch = run.dir ? null : (run.wantedBranch ?? run.branch);
  return { branch, environment: run.environment, namedBy, classified: run.branchFrom === 'enc' };
}

/** When its health checks had passed. */
function endOf({ startedAt, seconds }: ReadRecord): string {
  return new Date(Date.parse(startedAt) + (seconds ?? 0) * 1000).toISOString();
}

/** A fallback can be good while its run fails, since the wanted commit was not applied. */
const wentWell = (run: ReadRecord): boolean => resultOf(run) === 'good' && outcomeOf(run) !== 'failed';

/** Puppet adds six schedules and a filebucket, which only `tags` leaves out. */
const BUILT_IN_RESOURCES = 7;

/** Whether the machine's own tags left out every resource. */
export function skippedEverything({ tags, skipTags, resources }: ReadRecord): boolean {
  if (!resources?.skipped || tags.length + skipTags.length === 0) return false;
  return resources.total - resources.skipped <= (tags.length > 0 ? 0 : BUILT_IN_RESOURCES);
}

/** A pin proves nothing, and 1.0.0, which noted no config file, did not mark its tagged runs. */
function isProof(run: ReadRecord): boolean {
  return (
    wentWell(run) && !run.dir && run.branchFrom !== 'pin' && run.configFile !== undefined && !skippedEverything(run)
  );
}

/** A trial or an outage says nothing against the commit, as long as it left the machine on it. */
function keepsStreak(run: ReadRecord, { commit }: Streak): boolean {
  if (!run.trial && !run.outageSince) return false;
  return run.noop === true || (!run.snapshot && !run.rolledBack && (run.commit ?? commit) === commit);
}

/** The records of 1.1.0 have only the clock. One that was put back begins the streak anew. */
function secondsAdded({ uptime, confirmedAt }: CheckedStreak, run: ReadRecord): number {
  if (run.uptime) return uptime ? secondsBetween(uptime, run.uptime) : 0;
  const byClock = (Date.parse(endOf(run)) - Date.parse(confirmedAt)) / 1000;
  return byClock < 0 ? Number.NEGATIVE_INFINITY : byClock;
}

/** A streak grows by the time that really passed, whatever the clock did meanwhile. */
function confirmedBy(run: ReadRecord, streak: CheckedStreak): CheckedStreak {
  const soaked =
    Date.parse(streak.confirmedAt) - Date.parse(streak.since) + Math.round(secondsAdded(streak, run) * 1000);
  const confirmedAt = endOf(run);
  const since = new Date(Date.parse(confirmedAt) - Math.max(0, soaked)).toISOString();
  return { ...streak, since, confirmedAt, uptime: run.uptime };
}

/** The streak after one more run. A poll that skips confirms it only where there is no health check to run. */
function streakAfter(before: CheckedStreak | null, run: ReadRecord): CheckedStreak | null {
  const { branch, commit } = run;
  const same = before?.commit === commit && before.branch === branch ? before : null;
  if (run.outcome === 'skipped') {
    const confirms = same && !same.checked && !run.trial && run.branchFrom !== 'pin';
    return confirms ? confirmedBy(run, same) : before;
  }
  if (before && keepsStreak(run, before)) return before;
  if (!isProof(run) || !branch || !commit) return null;
  const checked = (run.health?.checks ?? []).some(({ name }) => name !== REACH_CHECK);
  const modules = run.unpinnedModules && keyOf(run.unpinnedModules);
  // A module that has moved is new code.
  if (same && (same.modules ?? modules) === modules) return { ...confirmedBy(run, same), checked, modules };
  return { branch, commit, since: endOf(run), confirmedAt: endOf(run), checked, modules, uptime: run.uptime };
}

/** The commits that a run speaks against. An outage, the machine's set-up, a kill or Ctrl-C is not a commit's fault. */
function blamedBy(run: ReadRecord): string[] {
  const { commit, wantedCommit, rolledBack } = run;
  const rolledBackFrom = rolledBack ? [rolledBack.from] : [];
  if (outcomeOf(run) !== 'failed' || run.seconds === null || isFromSignal(run.exitCode)) return rolledBackFrom;
  const result = resultOf(run);
  // Puppet fails on a secret that the machine has not been given, before it applies anything.
  const lackedKey = run.error?.kind === 'node-list' && !run.resources?.failed;
  const wentBadly = !lackedKey && (result === 'failed' || result === 'suspect');
  const attempted = run.heldBack ? commit : wantedCommit;
  const isExplained = rolledBack !== null || failedOutsideCode(run);
  return [
    ...rolledBackFrom,
    ...(attempted && !isExplained ? [attempted] : []),
    ...(commit && wentBadly ? [commit] : []),
  ];
}

/** The commits that count as failed after one more run. Only a real run of a commit that goes well clears it. */
function failedOnAfter(before: readonly string[], run: ReadRecord): string[] {
  if (run.trial || run.dir || run.outcome === 'skipped') return [...before];
  const cleared = wentWell(run) ? run.commit : null;
  return [...new Set([...blamedBy(run), ...before])].filter((commit) => commit !== cleared).slice(0, FAILURES_KEPT);
}

/** The commits that have had a chance to harm the machine, after one more run. A trial gives them one too. */
function triedAfter(before: readonly TriedCommit[], run: ReadRecord): TriedCommit[] {
  if (run.dir || run.outcome === 'skipped') return [...before];
  const applied = run.commit && !run.noop ? [run.commit] : [];
  const commits = new Set([...(run.trial ? [] : blamedBy(run)), ...applied]);
  const first = [...commits].filter((commit) => !before.some((each) => each.commit === commit));
  return [...first.map((commit) => ({ commit, at: run.startedAt })), ...before].slice(0, TRIED_KEPT);
}
