// What a machine's last run asked of the list.
import * as z from 'zod/mini';
import type { Paths } from '../../state/paths.js';
import { tryReadJson } from '../../system/text/json.js';
import { ask } from './entry.js';

const collected = z.object({
  certname: z.string(),
  asks: z.array(ask),
  /** Stands for the answers that this commit of the list gives. It is null if nothing is asked. */
  answers: z.nullable(z.string()),
  commit: z.string(),
  /** Whether they have changed since the last good run. */
  unproved: z.boolean(),
});
export type Collected = z.infer<typeof collected>;

export const readCollected = (paths: Paths): Collected | undefined => tryReadJson(paths.collected, collected);
