import { uptime } from 'node:os';
import * as z from 'zod/mini';
import { orUndefined } from '../system/best-effort.js';
import { readIfExists, writeAtomic } from '../system/files/files.js';
import { isRunning, processId } from '../system/process/table.js';
import { jsonText, readJson, writeJson } from '../system/text/json.js';
import { ensureRunDir } from './directories.js';
import { processIdSchema } from './lock/holder.js';
import type { Paths } from './paths.js';

/** `notBefore` is in seconds since boot, which no change of the clock moves. */
const firstRun = z.object({ boot: z.string(), notBefore: z.number() });

/** A container may keep its /run and shares the kernel's boot, but gets a new first process. */
function thisBoot(): string {
  return `${orUndefined(() => readIfExists('/proc/sys/kernel/random/boot_id')?.trim())} ${processId(1).started}`;
}

/** cron and the daemon would run the moment that they start. This keeps them from it, until `seconds` pass or the machine boots. */
export function deferFirstRun(paths: Paths, seconds: number): void {
  ensureRunDir(paths);
  writeJson(paths.firstRun, { boot: thisBoot(), notBefore: uptime() + seconds });
}

export function secondsDeferred(paths: Paths): number {
  const deferred = readJson(paths.firstRun, firstRun);
  return deferred?.boot === thisBoot() ? Math.max(0, deferred.notBefore - uptime()) : 0;
}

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
