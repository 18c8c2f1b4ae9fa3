import { uptime } from 'node:os';
import * as z from 'zod/mini';
import { orUndefined } from '../system/best-effort.js';
import { readIfExists } from '../system/files/files.js';
import { processId } from '../system/process/table.js';
import { readJson, writeJson } from '../system/text/json.js';
import { ensureRunDir } from './directories.js';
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
