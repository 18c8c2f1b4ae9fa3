import { type BadChange, isKnownToCarry } from '../contract/bad-change.js';
import type { Rejection } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import type { StartedBy } from '../contract/started-by.js';
import { forgetFailures } from '../state/evidence.js';
import { noteEvent } from '../state/history/events.js';
import { lastWholeRun } from '../state/history/store.js';
import { lastApplied } from '../state/ledger/ledger.js';
import type { Ledger, LiftedList } from '../state/ledger/shape.js';
import { readLedger, updateLedger } from '../state/ledger/store.js';
import type { Paths } from '../state/paths.js';
import type { Emit } from '../system/events.js';

/** A run that never got that far does not change which push came last. One whose record is damaged may have. */
function sawTheCode({ outageSince, wantedCommit, dir, error }: ReadRecord): boolean {
  return !outageSince && Boolean(wantedCommit || dir || error?.stage === 'apply');
}

/** The commit that the branch last gave this machine, whether or not it was applied. */
export function lastWanted(paths: Paths): string | undefined {
  const run = lastWholeRun(paths, sawTheCode);
  return run?.wantedCommit === run?.tipCommit ? (run?.wantedCommit ?? undefined) : undefined;
}

/** The commit that was last pushed, if it could not be applied, so that the machine is still on the good one before it. */
export function failedPush(ledger: Ledger, paths: Paths): string | undefined {
  const current = lastApplied(ledger);
  const run = lastWholeRun(paths, sawTheCode);
  if (!current?.good || !run?.wantedCommit || run.error?.kind === 'moved-back') return undefined;
  if ((run.wantedBranch ?? run.branch) !== current.branch) return undefined;
  return run.wantedCommit === current.commit || run.heldBack === 'window' ? undefined : run.wantedCommit;
}

/** Tells the ledger and the history. Returns the rejection that is in force, which may be an earlier one. */
export function reject(rejection: Rejection, from: StartedBy | undefined, paths: Paths, emit: Emit): Rejection {
  const { commit, reason } = rejection;
  const inLedger = (): Rejection | undefined =>
    readLedger(paths).rejected.find((each) => commit.startsWith(each.commit));
  const earlier = inLedger();
  if (!updateLedger(paths, { kind: 'rejected', rejection }, emit))
    emit('warning', 'A reboot would lose this rejection, until a run can write to the disk.');
  if (!earlier) noteEvent(paths, { kind: 'rejected', from, ref: commit, reason }, emit);
  return inLedger() ?? rejection;
}

/** Lifts the rejections, or the failed refreshes, whose changes a commit has. Returns what it lifted. */
export function lift(
  list: LiftedList,
  commit: string,
  from: StartedBy | undefined,
  paths: Paths,
  emit: Emit,
): BadChange[] {
  const lifted = readLedger(paths)[list].filter((each) => isKnownToCarry(commit, each));
  if (lifted.length > 0) updateLedger(paths, { kind: 'lifted', list, commit }, emit);
  for (const { commit: ref } of lifted) noteEvent(paths, { kind: 'accepted', from, ref }, emit);
  return lifted;
}

/** `papply lift`. Going back from a commit counts as a failure on it too. Returns the commits whose changes were lifted. */
export function liftAll(commit: string, from: StartedBy | undefined, paths: Paths, emit: Emit): string[] {
  const lifted = (['rejected', 'failedRefreshes'] as const).flatMap((list) => lift(list, commit, from, paths, emit));
  forgetFailures(
    lifted.flatMap((each) => [each.commit, ...(each.carriers ?? [])]),
    paths,
  );
  return [...new Set(lifted.map((each) => each.commit))];
}
