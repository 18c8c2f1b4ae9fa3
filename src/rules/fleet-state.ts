// What follows from many machines together: the tip of each branch, and one verdict on them all.

import type { Status } from '../contract/status.js';
import { CLOCK_SLACK } from '../system/time/duration.js';
import type { Listed } from './acceptance.js';
import { type CheckState, CONDITIONS, type Condition, followedBranch, type MachineState } from './machine-state.js';

type SeenTip = NonNullable<Status['lastSeen']>;

/** Commits are compared only between hosts that have the same key. */
export function branchKey(repo: string | null | undefined, branch: string | null | undefined): string {
  return JSON.stringify([repo, branch]);
}

/** A trial of another branch can be the last to have seen a tip, so the last whole run counts too. */
function tipsSeenBy({ lastSeen, lastWholeRun: run }: Status): SeenTip[] {
  const byRun = run?.branch && run.tipCommit ? [{ branch: run.branch, commit: run.tipCommit, at: run.startedAt }] : [];
  return lastSeen ? [...byRun, lastSeen] : byRun;
}

/** Gives the tip of the branch that a machine follows: the one that any machine with its repository saw last. */
export function tipFinder(all: readonly Status[], now: number): (status: Status) => string | null {
  // A clock that is far ahead would win for ever, so it ranks lowest. So does a time that is none.
  const rankOf = ({ at }: SeenTip): number => (Date.parse(at) <= now + CLOCK_SLACK * 1000 ? Date.parse(at) : 0);
  const seen = all.flatMap((status) =>
    tipsSeenBy(status).map((tip) => ({
      key: branchKey(status.repo, tip.branch),
      commit: tip.commit,
      rank: rankOf(tip),
    })),
  );
  const tips = new Map(seen.sort((a, b) => a.rank - b.rank).map(({ key, commit }) => [key, commit]));
  return (status) => tips.get(branchKey(status.repo, followedBranch(status))) ?? null;
}

type Judged = Pick<MachineState, 'check' | 'conditions'>;

export const needsLook = ({ check }: Judged): boolean => check.state !== 'OK';

/** The check of a machine that shares its certname with another. */
export function asTwin({ state, reasons }: Judged['check']): Judged['check'] {
  const reason = 'another machine has its certname, so give each its own';
  return { state: state === 'OK' ? 'WARNING' : state, reasons: [...reasons, reason] };
}

/** A machine with several conditions counts in each. Only a site with a node list has a count of the unverified. */
export function countsOf(machines: readonly (Judged & Listed)[]): [Condition, number][] {
  const hasList = machines.some(({ acceptance }) => acceptance && acceptance !== 'unchecked');
  return CONDITIONS.filter((each) => hasList || each !== 'unverified').map((each) => [
    each,
    machines.filter(({ conditions }) => conditions.includes(each)).length,
  ]);
}

/** The worst of the machines. One that has not run yet is a warning: UNKNOWN would hide the others. */
export function fleetState(machines: readonly Judged[], isUnchecked = false): CheckState {
  if (machines.length === 0) return 'UNKNOWN';
  if (machines.some(({ check }) => check.state === 'CRITICAL')) return 'CRITICAL';
  return isUnchecked || machines.some(needsLook) ? 'WARNING' : 'OK';
}
