import type { Rejection } from '../contract/hold.js';
import { rejectionOf } from '../contract/hold.js';
import type { StartedBy } from '../contract/started-by.js';
import { noteEvent } from '../state/history/events.js';
import { enter, readLedger } from '../state/ledger/store.js';
import type { Paths } from '../state/paths.js';
import type { Emit } from '../system/events.js';

/** Tells the ledger and the history. Returns the rejection that is in force, which may be an earlier one. */
export function reject(rejection: Rejection, from: StartedBy | undefined, paths: Paths, emit: Emit): Rejection {
  const { commit, reason } = rejection;
  const earlier = rejectionOf(readLedger(paths), commit);
  if (!enter(paths, { kind: 'rejected', rejection }, emit))
    emit('warning', 'A reboot would lose this rejection, until a run can write to the disk.');
  if (!earlier) noteEvent(paths, { kind: 'rejected', from, ref: commit, reason }, emit);
  return earlier ?? rejection;
}

/** Lifts the rejection of a commit, if it has one. */
export function accept(commit: string, from: StartedBy | undefined, paths: Paths, emit: Emit): void {
  if (!rejectionOf(readLedger(paths), commit)) return;
  enter(paths, { kind: 'accepted', commit }, emit);
  noteEvent(paths, { kind: 'accepted', from, ref: commit }, emit);
}
