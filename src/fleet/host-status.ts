import * as z from 'zod/mini';
import { disabledState, pinState } from '../contract/hold.js';
import { runRecord } from '../contract/run-record.js';
import type { Session } from './session.js';

const hostStatus = z.object({
  lastRun: z.nullable(runRecord),
  lastCheckAt: z.nullable(z.string()),
  running: z.nullable(z.object({ id: z.nullable(z.string()) })),
  disabled: z.nullable(disabledState),
  pin: z.nullable(pinState),
});
export type HostStatus = z.infer<typeof hostStatus>;

const config = z.object({ settings: z.object({ repo: z.object({ value: z.nullable(z.string()) }) }) });

/** What `papply status` says on the host. Within --connect-wait, it first waits for a bootstrap to write the config. */
export async function statusOf(session: Session): Promise<HostStatus> {
  for (;;) {
    const status = await session.ask(['status'], hostStatus);
    if (status.lastRun || !session.patient) return status;
    if ((await session.ask(['config'], config)).settings.repo.value) return status;
    await session.pause('waiting: papply is not configured on it yet.', 2);
  }
}
