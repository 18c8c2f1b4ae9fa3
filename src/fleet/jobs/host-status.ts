import * as z from 'zod/mini';
import { runRecord } from '../../contract/run-record.js';
import type { Status } from '../../contract/status.js';
import { machineStatus } from '../../contract/status.js';
import type { Session } from '../session.js';
import { configOf } from './host-config.js';

/** What `papply status` says on the host. Within --connect-wait, it first waits for a bootstrap to write the config. */
export async function statusOf(session: Session): Promise<Status> {
  for (;;) {
    const status = await session.ask(['status'], machineStatus);
    if (status.lastRun || !session.patient) return status;
    const { repo, dir } = await configOf(session);
    if (repo || dir) return status;
    await session.pause('waiting: papply is not configured on it yet.', 2);
  }
}

/** Without the default, a host of 1.0.0, which never says what the tip was, can be told from one that did not ask. */
const pastRun = z.extend(runRecord, { tipCommit: z.optional(z.nullable(z.string())) });
export type PastRun = z.infer<typeof pastRun>;

/** What `papply history` lists on the host, newest first. */
export function historyOf(session: Session, ...flags: string[]): Promise<PastRun[]> {
  return session.ask(['history', ...flags], z.array(pastRun));
}
