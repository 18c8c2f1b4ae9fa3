import { uptime } from 'node:os';
import * as z from 'zod/mini';
import { writeAtomic } from '../system/files/files.js';
import { isRunning, processId } from '../system/process/table.js';
import { jsonText, readJson } from '../system/text/json.js';
import { processIdSchema } from './lock/holder.js';
import type { Paths } from './paths.js';

/** `dueAt` is in seconds since boot, which no change of the clock moves. */
const nextRun = z.object({ process: processIdSchema, interval: z.number(), dueAt: z.number() });

/** Only the daemon knows when its next run is due, so it says that where any user's `status` finds it. */
export function noteNextRun(paths: Paths, interval: number, dueIn: number): void {
  writeAtomic(paths.nextRun, jsonText({ process: processId(process.pid), interval, dueAt: uptime() + dueIn }), 0o644);
}

/** What the daemon said, if it is still running. Times are seconds. */
export function readNextRun(paths: Paths): { interval: number; dueIn: number } | undefined {
  const note = readJson(paths.nextRun, nextRun);
  return note && isRunning(note.process) ? { interval: note.interval, dueIn: note.dueAt - uptime() } : undefined;
}
