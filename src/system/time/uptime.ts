import { uptime } from 'node:os';
import { tryRead } from '../files/files.js';

/** A moment by the kernel's own count, which no step of the clock can move. */
export interface Uptime {
  boot: string;
  seconds: number;
  /** What the clock showed, in seconds since 1970. */
  clock: number;
}

export function uptimeNow(): Uptime {
  return {
    boot: tryRead('/proc/sys/kernel/random/boot_id')?.trim() ?? '',
    seconds: uptime(),
    clock: Math.round(Date.now() / 1000),
  };
}

/** The seconds that have surely passed. Across a reboot, that is only the time since the boot. */
export function secondsBetween(earlier: Uptime, later: Uptime): number {
  if (earlier.boot === later.boot && later.seconds >= earlier.seconds) return later.seconds - earlier.seconds;
  // A container can move to a host that was booted long before.
  return Math.max(0, Math.min(later.seconds, later.clock - earlier.clock));
}
