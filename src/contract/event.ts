import * as z from 'zod/mini';
import { openObject, text, time } from './fields.js';

/** `accepted` is a rejected commit that was let in again. */
export type EventKind = 'disabled' | 'enabled' | 'pinned' | 'unpinned' | 'rejected' | 'accepted';

/** Something that steered a machine, and was no run. A later version may know more kinds. */
export const machineEvent = openObject({
  at: time,
  kind: z.string(),
  by: text,
  /** Whether `by` was at a controller, and used `papply fleet`. */
  fleet: z.boolean(),
  /** The branch, tag or commit that it is about. */
  ref: text,
  reason: text,
  until: text,
});
export type MachineEvent = z.infer<typeof machineEvent>;
