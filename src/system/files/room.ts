import { statfsSync } from 'node:fs';
import { MEGABYTE } from './files.js';

const MIN_FREE_MB = 50;

/** Whether the disk can afford what only saves time. If not, the room is left to releases and records. */
export function hasRoom(dir: string): boolean {
  const { bsize, bavail } = statfsSync(dir);
  return bsize * bavail >= MIN_FREE_MB * MEGABYTE;
}
