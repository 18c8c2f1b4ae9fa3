import { type Rejection, rejectionOf } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import type { StartedBy } from '../contract/started-by.js';
import { noteEvent } from '../state/history/events.js';
import { lastWholeRun } from '../state/history/store.js';
import { lastApplied } from '../state/ledger/ledger.js';
import type { Ledger } from '../state/ledger/shape.js';
import { readLedger, updateLedger } from '../state/ledger/store.js';
import type { Paths } from '../state/paths.js';
import type { Emit } from '../system/events.js';

/** A run that never got that far does not change which push came last. One whose record is damaged may have. */
function sawTheCode({ outageSince, wantedCommit, dir, error }: ReadRecord): boolean {
  return !outageSince && Boolean(wantedCommit || dir || error?.stage === 'apply');
}

/** The commit that was last pushed, if it could not be applied, so that the machine is still on the good one before it. */
export function failedPush(ledger: Ledger, paths: Paths): string | undefined {
  const current = lastApplied(ledger);
  const run = lastWholeRun(paths, sawTheCode);
  if (!current?.good || !run?.wantedCommit) return undefined;
  if ((run.wantedBranch ?? run.branch) !== current.branch) return undefined;
  return run.wantedCommit === current.commit || run.heldBack === 'window' ? undefined : run.wantedCommit;
}

/** Tells the ledger and the history. Returns the rejection that is in force, which may be an earlier one. */
export function reject(rejection: Rejection, from: StartedBy | undefined, paths: Paths, emit: Emit): Rejection {
  const { commit, reason } = rejection;
  const earlier = rejectionOf(readLedger(paths), commit);
  if (!updateLedger(paths, { kind: 'rejected', rejection }, emit))
    emit('warning', 'A reboot would lose this rejection, until a run can write to the disk.');
  if (!earlier) noteEvent(paths, { kind: 'rejected', from, ref: commit, reason }, emit);
  return earlier ?? rejection;
}

/** Lifts the rejection of a commit, if it has one. */
export function accept(commit: string, from: StartedBy | undefined, paths: Paths, emit: Emit): void {
  if (!rejectionOf(readLedger(paths), commit)) return;
  updateLedger(paths, { kind: 'accepted', commit }, emit);
  noteEvent(paths, { kind: 'accepted', from, ref: commit }, emit);
}
