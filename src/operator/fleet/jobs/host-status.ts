import * as z from 'zod/mini';
import { type ReadRecord, runRecord } from '../../../contract/run-record.js';
import { machineStatus, type Status } from '../../../contract/status.js';
import { stopwatch } from '../../../system/time/duration.js';
import type { Session } from '../session.js';
import { configOf } from './host-config.js';
import { flag } from './request.js';

const MAX_PAUSE = 5;

/**
 * What `papply status` says on the host. Jobs begin with this, since it refuses a papply that is too old, and within
 * --connect-wait it waits for a bootstrap to write the config.
 */
export async function statusOf(session: Session): Promise<Status> {
  for (;;) {
    const status = await session.ask(['status'], machineStatus);
    if (status.lastRun || !session.waitsForBoot) return status;
    const { repo, dir } = await configOf(session);
    if (repo || dir) return status;
    await session.pause('waiting: papply is not configured on it yet.', 2);
  }
}

/**
 * Waits for a run in progress, unless the status makes that `pointless`. `wait` is the flag for the time that is left.
 * The wait is made from here, so that Ctrl-C leaves nothing queued on the host.
 */
export async function whenFree(
  session: Session,
  seconds: number,
  pointless: (status: Status) => boolean = () => false,
): Promise<{ status: Status; wait: string[] }> {
  let status = await statusOf(session);
  const waited = stopwatch();
  while (status.running && !pointless(status) && waited() < seconds) {
    await session.pause('waiting for the run in progress', Math.min(1 + waited() / 10, MAX_PAUSE));
    status = await statusOf(session);
  }
  return { status, wait: flag('wait', Math.max(0, Math.ceil(seconds - waited()))) };
}

/** What `papply history` lists on the host, newest first. */
export function historyOf(session: Session, ...flags: string[]): Promise<ReadRecord[]> {
  return session.ask(['history', ...flags], z.array(runRecord));
}
