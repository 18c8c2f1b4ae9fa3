import { createHash } from 'node:crypto';

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** A short name that stands for these values, fit for a file name. */
export function keyOf(...values: unknown[]): string {
  return sha256(JSON.stringify(values)).slice(0, 16);
}
