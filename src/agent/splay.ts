import { hostname } from 'node:os';
import type { Io } from '../system/events.js';
import { tryRead } from '../system/files/files.js';
import { sha256 } from '../system/hash.js';
import { formatDuration, sleep } from '../system/time/duration.js';

export interface SplayOptions {
  splay: boolean;
  splaylimit?: number;
  interval: number;
  certname?: string;
}

/** Seconds below `limit`: always the same for one name, and spread evenly over many. */
export function splayFor(name: string, limit: number): number {
  return (Number.parseInt(sha256(name).slice(0, 8), 16) / 2 ** 32) * limit;
}

export function splayDelay({ splay, splaylimit, interval, certname }: SplayOptions): number {
  if (!splay) return 0;
  // Clones share a machine id, and new machines a host name, but rarely both.
  const machine = `${certname ?? hostname()} ${tryRead('/etc/machine-id') ?? ''}`;
  return splayFor(machine, splaylimit ?? interval * 0.9);
}

export async function splay(options: SplayOptions, io: Io): Promise<void> {
  const seconds = splayDelay(options);
  if (seconds === 0) return;
  io.emit('notice', `Sleeping for ${formatDuration(seconds)} (splay).`);
  await sleep(seconds, io.signal);
}
