import { outcomeOf } from '../../../contract/run-record.js';
import type { Status } from '../../../contract/status.js';
import type { HostOutcomeDetail } from '../result.js';
import type { Session } from '../session.js';
import { isFirstRelease } from '../too-old.js';
import { guessedSightings, type Sighting } from './from-history.js';
import { configIfValid } from './host-config.js';
import { historyOf, statusOf } from './host-status.js';

export function sightingsIn({ lastSeen, lastWholeRun: run }: Status): Sighting[] {
  const whole = run?.branch && run.tipCommit ? [{ branch: run.branch, commit: run.tipCommit, at: run.startedAt }] : [];
  return lastSeen ? [...whole, lastSeen] : whole;
}

/** A host's status, and the tips that it has seen. What 1.0.0 leaves out is taken from its config and its history. */
export async function wholeStatusOf(session: Session): Promise<{ status: Status; sightings: Sighting[] }> {
  const status = await statusOf(session);
  if (!isFirstRelease(status)) return { status, sightings: sightingsIn(status) };
  const config = await configIfValid(session);
  // Skipped runs have seen the tip too, and can crowd out the last real one.
  const runs = [...(await historyOf(session, '--all', '--limit=10')), ...(status.lastRun ? [status.lastRun] : [])];
  return {
    status: { ...status, repo: config?.repo, interval: config?.interval },
    sightings: guessedSightings(runs, config),
  };
}

/** A status as one host's part of `fleet status`. */
export function statusDetail(status: Status): HostOutcomeDetail {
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
