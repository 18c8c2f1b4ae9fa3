import { constants } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import * as z from 'zod/mini';
import { change, refresh, resourceCounts } from '../contract/run-record.js';
import { bestEffort } from '../system/best-effort.js';
import { DPKG_ADVICE, dpkgIsInterrupted } from '../system/dpkg.js';
import type { Emit, Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { drain } from '../system/process/process.js';
import { stoppedBy } from '../system/process/self.js';
import { shellJoin } from '../system/process/shell.js';
import { isService } from '../system/process/systemd.js';
import { readJson } from '../system/text/json.js';
import { formatDuration, milliseconds } from '../system/time/duration.js';
import { askToStop, delayShutdown, SECONDS_TO_FINISH, wasAskedToStop } from './graceful-stop.js';
import type { Launcher } from './launch.js';
import type { PuppetLog } from './log.js';
import { unsupportedPuppet, type Workspace } from './workspace.js';

const MAX_LINE_LENGTH = 65_536;

/** Passes on Puppet's output line by line, in flat memory. */
function relayOutput(stream: Readable, exited: Promise<unknown>, relay: (line: string) => void, { backlog }: Io): void {
  let running = true;
  void exited.then(() => {
    running = false;
    stream.resume();
  });
  let unfinished = '';
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.at(-1)?.length ?? 0) < MAX_LINE_LENGTH ? (lines.pop() ?? '') : '';
    for (const line of lines) relay(line);
    // Puppet waits for a slow reader. Once it has ended, what is left is small.
    const caughtUp = running && backlog?.();
    if (!caughtUp) return;
    stream.pause();
    void caughtUp.then(() => stream.resume());
  });
  stream.on('end', () => unfinished && relay(unfinished));
  stream.resume();
}

/** What papply's report processor (ruby/lib/puppet/reports) leaves of Puppet's report. */
const reportExtract = z.object({
  noop: z.boolean(),
  completed: z.boolean(),
  failedToGenerate: z.boolean(),
  resources: resourceCounts,
  changes: z.array(change),
  refreshes: z._default(z.array(refresh), () => []),
  errors: z.array(z.string()),
});
export type ReportExtract = z.infer<typeof reportExtract>;

export interface Supervised {
  code: number;
  /** Unset if Puppet never got as far as applying. */
  extract?: ReportExtract;
  /** Why papply, or one of its patches, stopped it. */
  stopped?: Failure;
}

interface PuppetInvocation {
  launcher: Launcher;
  args: readonly string[];
  workspace: Workspace;
  /** Takes Puppet's lines. The caller ends it. */
  log: PuppetLog;
  /** Seconds, or 0 for no limit. */
  timeout: number;
  /** For a Puppet that changes the machine, and so must not be cut short by systemd. */
  graceful?: { hasBegun(): boolean };
}

const BY_SIGTERM = 128 + constants.signals.SIGTERM;

/** Asks Puppet to stop after the current resource, if it is systemd that wants it to. Returns whether to wait for that. */
function letsResourceFinish({ workspace, graceful }: PuppetInvocation, reason: Failure, emit: Emit): boolean {
  if (!graceful || reason.exitCode !== BY_SIGTERM) return false;
  if (isService()) bestEffort('ask Puppet to stop', emit, () => askToStop(workspace));
  // In this order, so that a Puppet that begins meanwhile finds the request.
  return wasAskedToStop(workspace) && graceful.hasBegun();
}

/** Runs `puppet apply` to its end, or stops it and its commands on a signal or a time-out. */
export async function supervise(invocation: PuppetInvocation, io: Io): Promise<Supervised> {
  const { launcher, args, workspace, log, timeout, graceful } = invocation;
  io.signal.throwIfAborted();
  io.emit('debug', shellJoin(['puppet', 'apply', ...args]));
  const child = launcher.start(['apply', ...args]);
  const pid = child.process.pid ?? process.pid;
  const ended = launcher.lock.applying(pid, timeout);
  if (child.process.stdout) relayOutput(child.process.stdout, child.exited, (line) => log.add(line), io);
  const shutdownDelayed = graceful && delayShutdown(launcher.lock.file, workspace, pid, io.emit);

  let stopped: Failure | undefined;
  let killing: Promise<void> | undefined;
  const kill = (reason: Failure): void => {
    stopped ??= reason;
    killing = child.stop();
  };
  const timedOut = new Failure('apply', `Puppet timed out after ${formatDuration(timeout)}, and was stopped.`, {
    hint: 'The log shows where it was. If it needs longer, raise --timeout.',
    noFallback: true,
  });
  const timers = timeout > 0 ? [setTimeout(kill, milliseconds(timeout), timedOut)] : [];
  const onAbort = (): void => {
    const reason = io.signal.reason as Failure;
    stopped ??= reason;
    if (letsResourceFinish(invocation, reason, io.emit)) {
      io.emit('notice', `Stopping once the current resource is done, or in ${formatDuration(SECONDS_TO_FINISH)}.`);
      timers.push(setTimeout(kill, milliseconds(SECONDS_TO_FINISH), reason));
    } else kill(reason);
  };
  io.signal.addEventListener('abort', onAbort);

  const code = await child.exited;
  for (const timer of timers) clearTimeout(timer);
  io.signal.removeEventListener('abort', onAbort);
  await Promise.all([killing, shutdownDelayed]);
  // A Puppet that skipped the rest reports success, even if the signal that goes with the request is late.
  if (wasAskedToStop(workspace)) stopped ??= stoppedBy('SIGTERM');
  if (killing && dpkgIsInterrupted()) stopped = stopped?.with({ hint: DPKG_ADVICE });
  await drain(child.process.stdout, 1);
  ended();
  stopped ??= unsupportedPuppet(workspace);
  return { code, stopped, extract: readJson(join(workspace.dir, 'extract.json'), reportExtract) };
}
