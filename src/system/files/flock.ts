import { Failure } from '../failure.js';
import { childEnvironment } from '../process/environment.js';
import { exec } from '../process/process.js';

const HELD = 75;

/** Locks an open file. The kernel frees the lock when the last holder of `fd` dies, so none is ever stale. */
export async function flock(fd: number, seconds: number, signal?: AbortSignal): Promise<boolean> {
  const args = ['--timeout', String(seconds), '--conflict-exit-code', String(HELD), '3'];
  // Under a German locale, flock wants 0,5 for 0.5.
  const env = { ...childEnvironment(), LC_ALL: 'C' };
  const { ok, code, stderr } = await exec('flock', args, { env, descriptor: fd, signal });
  if (ok || code === HELD) return ok;
  throw new Failure('settings', `Could not take papply's lock: ${stderr.trim()}`, {
    hint: 'flock is part of util-linux.',
  });
}
