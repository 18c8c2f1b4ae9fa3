import { join } from 'node:path';
import { formatDuration, milliseconds } from '../system/duration.js';
import type { Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { readJson } from '../system/json.js';
import { drain, start } from '../system/process.js';
import { shellJoin } from '../system/shell.js';
import { type Digest, digest } from './digest.js';
import { type Install, puppetEnvironment } from './install.js';
import { type LaunchOptions, puppetCommand } from './launch.js';
import { relayOutput } from './output.js';
import type { Workspace } from './workspace.js';

/** The run's lock, as far as Puppet's supervisor is concerned. */
export interface Guard {
  /** The locked descriptor. */
  fd: number;
  /** Notes the process that is applying, and its time-out. The function returned notes that it has ended. */
  applying(pid: number, timeout: number): () => void;
}

export interface Supervised {
  code: number;
  errors: string[];
  /** Unset if Puppet never got as far as applying. */
  digest?: Digest;
  /** Why papply stopped it. */
  stopped?: Failure;
}

/**
 * The shell around Puppet. If papply is killed, it keeps the lock (descriptor 3, which a service that Puppet starts must
 * not inherit), has a name that a real agent respects, and swallows Puppet's output, so that the run goes on to its end.
 */
const WRAPPER = `
printf puppet-papply 2>/dev/null >/proc/$$/comm
pipe=$1; shift
mkfifo -m 600 "$pipe" || exit 1
(trap '' TERM; cat; exec cat >/dev/null) <"$pipe" 2>/dev/null 3>&- &
"$@" >"$pipe" 2>&1 3>&-
exit $?`;

export interface Job {
  install: Install;
  args: readonly string[];
  workspace: Workspace;
  guard: Guard;
}

/** Runs `puppet apply` to its end, or stops it and its commands on a signal or a time-out. */
export async function supervise(job: Job, options: LaunchOptions & { timeout: number }, io: Io): Promise<Supervised> {
  io.signal.throwIfAborted();
  const { install, workspace, guard } = job;
  const command = [...puppetCommand(install, options, workspace), 'apply', ...job.args];
  io.emit('debug', shellJoin(command));
  const child = start('/bin/sh', ['-c', WRAPPER, 'puppet-papply', join(workspace.dir, 'output'), ...command], {
    env: puppetEnvironment(install),
    stdio: ['ignore', 'pipe', 'ignore', guard.fd],
  });
  const ended = guard.applying(child.process.pid ?? process.pid, options.timeout);
  const errors = child.process.stdout ? relayOutput(child.process.stdout, io.emit) : [];

  let stopped: Failure | undefined;
  const stop = (reason: Failure): void => {
    stopped ??= reason;
    void child.stop();
  };
  const onAbort = (): void => stop(io.signal.reason as Failure);
  const timedOut = new Failure('apply', `Puppet timed out after ${formatDuration(options.timeout)}, and was stopped.`, {
    hint: 'The log shows where it was. If it needs longer, raise --timeout.',
    final: true,
  });
  const timer = options.timeout > 0 ? setTimeout(stop, milliseconds(options.timeout), timedOut) : undefined;
  io.signal.addEventListener('abort', onAbort);

  const code = await child.exited;
  clearTimeout(timer);
  io.signal.removeEventListener('abort', onAbort);
  if (stopped) await child.stop();
  await drain(child.process.stdout, 1);
  ended();
  return { code, errors, stopped, digest: readJson(join(workspace.dir, 'digest.json'), digest) };
}
