import * as z from 'zod/mini';
import { openObject, text, time } from './fields.js';
import { machineEvent, runSummary } from './history.js';
import { machineStatus } from './status.js';

/** New fields need no new format. It changes only if a field comes to mean something else. */
export const CHECK_IN_FORMAT = 1;

/** A reader refuses a larger file. A machine's own stays well below it. */
export const MAX_CHECK_IN_KB = 512;

export const versions = openObject({ papply: z.string(), puppet: text });
export type Versions = z.infer<typeof versions>;

export const INSTALLATION_ID_LENGTH = 8;

/** One state directory on one machine, under one certname. `since` is when it first checked in, by its clock of today. */
const installation = openObject({ id: z.string().check(z.regex(/^[0-9a-f]{1,64}$/)), since: time });
export type Installation = z.infer<typeof installation>;

/** As whom a machine last checked in. Its status has these beside how that went. */
export const checkedInAs = z.partial(z.object({ certname: z.string(), installation: z.string() }));

/** `CERTNAME.json` in the store: a machine's status and recent history, with no messages, values or diffs. */
export const checkIn = openObject({
  format: z.literal(CHECK_IN_FORMAT),
  certname: z.string(),
  /** A machine with a node list signs. A reader keeps `key` only if the signature is good. */
  key: z.optional(z.string()),
  signature: z.optional(z.string()),
  at: time,
  installation: z.optional(installation),
  versions,
  /** As `status --json` has it, which includes the interval. */
  status: machineStatus,
  /** The runs that changed or failed, newest first. */
  runs: z.array(runSummary),
  /** Set if older ones were left out: the list is whole only from this time on. */
  runsSince: z.nullable(time),
  /** How far back the machine itself has kept such runs. */
  historySince: z.optional(time),
  /** Its last disables, pins and rejections, newest first. `eventsSince` is to them what `runsSince` is to the runs. */
  events: z._default(z.array(machineEvent), () => []),
  eventsSince: z._default(z.nullable(time), null),
});
export type CheckIn = z.infer<typeof checkIn>;
