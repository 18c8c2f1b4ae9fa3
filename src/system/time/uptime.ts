import { uptime } from 'node:os';
import { tryRead } from '../files/files.js';

/** A moment by the kernel's own count, which no step of the clock can move. */
export interface Uptime {
  boot: string;
  seconds: number;
}

export function uptimeNow(): Uptime {
  return { boot: tryRead('/proc/sys/kernel/random/boot_id')?.trim() ?? '', seconds: uptime() };
}

/** The seconds that have surely passed. Across a reboot, that is only the time since the boot. */
export function secondsBetween(earlier: Uptime, later: Uptime): number {
  return earlier.boot === later.boot && later.seconds >= earlier.seconds
    ? later.seconds - earlier.seconds
    : later.seconds;
}
