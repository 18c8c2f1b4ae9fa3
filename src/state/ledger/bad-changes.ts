// How the ledger keeps the changes that went wrong: rejected commits, and refreshes that failed.
import { type BadChange, badChangeKey, isKnownToCarry } from '../../contract/bad-change.js';
import type { Rejection } from '../../contract/hold.js';
import type { ReadRecord } from '../../contract/run-record.js';
import type { Finding } from '../../rules/bad-change.js';
import { withPublicName } from '../../rules/public-names.js';
import { keyOf } from '../../system/hash.js';
import type { Ledger } from './shape.js';

const REJECTIONS_KEPT = 100;
const FAILED_REFRESHES_KEPT = 20;
const COMMITS_KEPT = 20;
const FILES_KEPT = 3;

function newestOf(...lists: (readonly string[] | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []))].slice(0, COMMITS_KEPT);
}

/** A commit that is rejected again keeps its first reason. What lies on top of it by now is held back too. */
export function withRejection(ledger: Ledger, rejection: Rejection): Ledger {
  const earlier = ledger.rejected.find(({ commit }) => rejection.commit.startsWith(commit));
  if (!earlier) return { ...ledger, rejected: [rejection, ...ledger.rejected].slice(0, REJECTIONS_KEPT), reviewed: [] };
  const { namedOn, carriers } = rejection;
  if (!namedOn) return ledger;
  const known = { ...earlier, carriers: newestOf(carriers, earlier.carriers) };
  // From now on, only a later edit of its own files answers it. A machine that has left it says nothing new of that.
  const hasLeft = earlier.namedOn && carriers && !carriers.includes(namedOn);
  const named = hasLeft ? known : { ...known, base: rejection.base ?? earlier.base ?? null, namedOn };
  // It was named on another commit before, and that may be the later one. So both must be answered.
  const isSecond = earlier.namedOn && earlier.namedOn !== named.namedOn;
  const rejected = isSecond
    ? [named, ...ledger.rejected]
    : ledger.rejected.map((each) => (each === earlier ? named : each));
  return { ...ledger, rejected: rejected.slice(0, REJECTIONS_KEPT), reviewed: [] };
}

/** Enters the refreshes that failed with `change`. One that has now gone well, with the bad change in place, is cleared. */
export function withRefreshes(
  ledger: Ledger,
  change: BadChange,
  report: Pick<ReadRecord, 'changes' | 'refreshes'>,
): Ledger {
  const failed = report.refreshes.filter(({ status }) => status === 'failure');
  // A service that failed to restart is started by the next run, which is a change and no refresh.
  const tried = [...report.refreshes, ...report.changes.filter(({ property }) => property === 'ensure')];
  const keysOf = (list: readonly { resource: string }[]): string[] => list.map(({ resource }) => keyOf(resource));
  const failedKeys = keysOf(failed);
  const done = new Set(
    keysOf(tried.filter(({ status }) => status === 'success')).filter((key) => !failedKeys.includes(key)),
  );
  const older = ledger.failedRefreshes.flatMap((each) => {
    const stays = (_: string, index: number): boolean => !done.has(each.keys[index] ?? '');
    const left = { ...each, keys: each.keys.filter(stays), resources: each.resources.filter(stays) };
    if (!isKnownToCarry(change.commit, each)) return [each];
    return left.keys.length > 0 ? [left] : [];
  });
  const isEntered = (key: string): boolean =>
    older.some(({ commit, keys }) => commit === change.commit && keys.includes(key));
  if (failedKeys.every(isEntered)) return { ...ledger, failedRefreshes: older };
  const entry = { ...change, keys: failedKeys, resources: failed.map((each) => withPublicName(each).resource) };
  return { ...ledger, failedRefreshes: [entry, ...older].slice(0, FAILED_REFRESHES_KEPT), reviewed: [] };
}

export function withFindings(ledger: Ledger, findings: readonly Finding[]): Ledger {
  const marked = <T extends BadChange>(change: T): T => {
    const isIt = (each: BadChange): boolean => badChangeKey(each) === badChangeKey(change);
    const carrying = findings.filter(({ commit, carries }) => carries.some(isIt) && !commit.startsWith(change.commit));
    // A rollback in an outage had to guess.
    const isCleared = (carrier: string): boolean =>
      findings.some(({ commit, lacks }) => commit === carrier && lacks.some(isIt));
    const carriers = newestOf(
      carrying.map(({ commit }) => commit),
      change.carriers,
    ).filter((each) => !isCleared(each));
    const files = findings.flatMap(({ carries }) => carries).find(isIt)?.files ?? change.files;
    return { ...change, files: files?.slice(0, FILES_KEPT), carriers };
  };
  return {
    ...ledger,
    rejected: ledger.rejected.map(marked),
    failedRefreshes: ledger.failedRefreshes.map(marked),
    reviewed: newestOf(
      findings.map(({ commit }) => commit),
      ledger.reviewed,
    ),
  };
}
