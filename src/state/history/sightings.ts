import type { ReadRecord } from '../../contract/run-record.js';
import type { Status, Waiting } from '../../contract/status.js';
import type { Entry } from './store.js';
import { readRecord } from './store.js';

/** How far back to look for a run that reached the server. */
const RUNS_SEARCHED = 20;

function newestIn(runs: readonly Entry[], wanted: (run: ReadRecord) => unknown): ReadRecord | undefined {
  for (const entry of runs.toSorted((a, b) => b.serial - a.serial).slice(0, RUNS_SEARCHED)) {
    const run = readRecord(entry);
    if (wanted(run)) return run;
  }
  return undefined;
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
