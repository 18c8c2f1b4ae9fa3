import { outcomeOf } from '../../../contract/run-record.js';
import type { Status } from '../../../contract/status.js';
import type { JobResult } from '../result.js';

/** The tip of a branch, as a run saw it on the server. */
export interface Sighting {
  branch: string;
  commit: string;
  at: string;
}

export function sightingsIn({ lastSeen, lastWholeRun: run }: Status): Sighting[] {
  const whole = run?.branch && run.tipCommit ? [{ branch: run.branch, commit: run.tipCommit, at: run.startedAt }] : [];
  return lastSeen ? [...whole, lastSeen] : whole;
}

/** A status as one host's part of `fleet status`. */
export function statusDetail(status: Status): JobResult {
  const { lastRun, lastWholeRun, lastCheckAt, running, disabled, pin, current, rejected, waiting } = status;
  return {
    outcome: lastWholeRun ? outcomeOf(lastWholeRun) : 'never-ran',
    run: lastWholeRun,
    error: lastWholeRun?.error ?? null,
    lastRun,
    running: running !== null,
    disabled,
    pin,
    rejected,
    waiting,
    lastCheckAt,
    triedFolder: current?.tried ? current.dir : null,
  };
}
