import * as z from 'zod/mini';
import { machineEvent } from './event.js';
import { openObject, time } from './fields.js';
import { runSummary } from './run-summary.js';

/** Where an answer may fall short of the question. */
export const gaps = openObject({
  /** Set if the question reaches back further: the runs, or the events, are all known only from then on. */
  runsSince: z.nullable(time),
  eventsSince: z.nullable(time),
  /** The ids of runs that may match too, but do not name all that they changed. */
  unsure: z.array(z.string()),
});
export type Gaps = z.infer<typeof gaps>;

/** One host's part of `fleet history`. The lists are newest first, and there are events only if they were asked for. */
export const hostHistory = openObject({ runs: z.array(runSummary), events: z.array(machineEvent), gaps });
export type HostHistory = z.infer<typeof hostHistory>;
