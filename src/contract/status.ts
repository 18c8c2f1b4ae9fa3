import * as z from 'zod/mini';
import { disabledState, pinState } from './hold.js';
import { openObject } from './open-object.js';
import { runRecord } from './run-record.js';

const text = z.nullable(z.string());

/** A run in progress. `id` is null for a real Puppet agent. */
const running = openObject({ id: text, command: z.string(), pid: z.number(), startedAt: text });
export type Running = z.infer<typeof running>;

/** What `status --json` prints. */
export const machineStatus = openObject({
  lastRun: z.nullable(runRecord),
  /** When --if-changed last found nothing to do, if that was after the last run. */
  lastCheckAt: text,
  running: z.nullable(running),
  disabled: z.nullable(disabledState),
  pin: z.nullable(pinState),
});
export type Status = z.infer<typeof machineStatus>;
