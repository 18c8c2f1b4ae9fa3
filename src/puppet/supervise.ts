import { join } from 'node:path';
import { formatDuration, milliseconds } from '../system/duration.js';
import type { Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { readJson } from '../system/json.js';
import { drain } from '../system/process.js';
import { shellJoin } from '../system/shell.js';
import { type Digest, digest } from './digest.js';
import type { Launcher } from './launch.js';
import { relayOutput } from './output.js';
import type { Workspace } from './workspace.js';

export interface Supervised {
  code: number;
  errors: string[];
  /** Unset if Puppet never got as far as applying. */
  digest?: Digest;
  /** Why papply stopped it. */
  stopped?: Failure;
}

export interface PuppetInvocation {
  launcher: Launcher;
  args: readonly string[];
  workspace: Workspace;
  /** Seconds, or 0 for no limit. */
  timeout: number;
}

/** Runs `puppet apply` to its end, or stops it and its commands on a signal or a time-out. */
export async function supervise({ launcher, args, workspace, timeout }: PuppetInvocation, io: Io): Promise<Supervised> {
  io.signal.throwIfAborted();
  io.emit('debug', shellJoin(['puppet', 'apply', ...args]));
  const child = launcher.start(['apply', ...args]);
  const ended = launcher.lock.applying(child.process.pid ?? process.pid, timeout);
  const errors = child.process.stdout ? relayOutput(child.process.stdout, child.exited, io) : [];

  let stopped: Failure | undefined;
  const stop = (reason: Failure): void => {
    stopped ??= reason;
    void child.stop();
  };
  const onAbort = (): void => stop(io.signal.reason as Failure);
  const timedOut = new Failure('apply', `Puppet timed out after ${formatDuration(timeout)}, and was stopped.`, {
    hint: 'The log shows where it was. If it needs longer, raise --timeout.',
    noFallback: true,
  });
  const timer = timeout > 0 ? setTimeout(stop, milliseconds(timeout), timedOut) : undefined;
  io.signal.addEventListener('abort', onAbort);

  const code = await child.exited;
  clearTimeout(timer);
  io.signal.removeEventListener('abort', onAbort);
  if (stopped) await child.stop();
  await drain(child.process.stdout, 1);
  ended();
  return { code, errors, stopped, digest: readJson(join(workspace.dir, 'digest.json'), digest) };
}
