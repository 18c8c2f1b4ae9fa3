import * as z from 'zod/mini';
import type { Status } from '../../contract/status.js';
import { machineStatus } from '../../contract/status.js';
import type { Session } from '../session.js';

const config = z.object({ settings: z.object({ repo: z.object({ value: z.nullable(z.string()) }) }) });

/** What `papply status` says on the host. Within --connect-wait, it first waits for a bootstrap to write the config. */
export async function statusOf(session: Session): Promise<Status> {
  for (;;) {
    const status = await session.ask(['status'], machineStatus);
    if (status.lastRun || !session.patient) return status;
    if ((await session.ask(['config'], config)).settings.repo.value) return status;
    await session.pause('waiting: papply is not configured on it yet.', 2);
  }
}
