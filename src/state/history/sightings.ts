import type { ReadRecord } from '../../contract/run-record.js';
import { wasAdmitted } from '../../contract/run-record.js';
import type { Status, Waiting } from '../../contract/status.js';
import type { Entry } from './store.js';
import { newestRun } from './store.js';

/** How far back to look for a run that reached the server. */
const RUNS_SEARCHED = 20;

function newestIn(runs: readonly Entry[], wanted: (run: ReadRecord) => unknown): ReadRecord | undefined {
  // One that was turned away saw nothing, and a day of those must not hide the last that did.
  const admitted = runs.filter(wasAdmitted);
  return newestRun(admitted.sort((a, b) => b.serial - a.serial).slice(0, RUNS_SEARCHED), wanted);
}

/** The tip of a branch, as a run last saw it on the server. */
export function lastSeenIn(runs: readonly Entry[]): Status['lastSeen'] {
  const run = newestIn(runs, ({ branch, tipCommit }) => branch && tipCommit);
  return run?.branch && run.tipCommit ? { branch: run.branch, commit: run.tipCommit, at: run.startedAt } : null;
}

/** As the last run that learnt what is wanted left it. An outage does not end a wait. */
export function waitingIn(runs: readonly Entry[]): Waiting | null {
  const run = newestIn(
    runs,
    ({ trial, wantedCommit, snapshot, heldBack }) => !trial && (wantedCommit || snapshot || heldBack),
  );
  return run?.heldBack
    ? { branch: run.wantedBranch, commit: run.wantedCommit, reason: run.heldBack, until: run.heldUntil }
    : null;
}
