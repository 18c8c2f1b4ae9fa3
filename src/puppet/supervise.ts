import { constants } from 'node:os';
import { join } from 'node:path';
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
import { askToStop, SECONDS_TO_FINISH, wasAskedToStop } from './gentle-stop.js';
import type { Launcher } from './launch.js';
import type { PuppetLog } from './log.js';
import { relayOutput } from './output.js';
import { extract, type ReportExtract } from './report-extract.js';
import { holdUpShutdown } from './shutdown-unit.js';
import { unsupportedPuppet, type Workspace } from './workspace.js';

export interface Supervised {
  code: number;
  /** Unset if Puppet never got as far as applying. */
  extract?: ReportExtract;
  /** Why papply, or one of its patches, stopped it. */
  stopped?: Failure;
}

export interface PuppetInvocation {
  launcher: Launcher;
  args: readonly string[];
  workspace: Workspace;
  /** Takes Puppet's lines. The caller ends it. */
  log: PuppetLog;
  /** Seconds, or 0 for no limit. */
  timeout: number;
  /** For a Puppet that changes the machine, and so must not be cut short by systemd. */
  gently?: { hasBegun(): boolean };
}

const BY_SIGTERM = 128 + constants.signals.SIGTERM;

/** Asks Puppet to stop after the resource in hand, if it is systemd that wants it to. Says whether to wait for that. */
function letsResourceFinish({ workspace, gently }: PuppetInvocation, reason: Failure, emit: Emit): boolean {
  if (!gently || reason.exitCode !== BY_SIGTERM) return false;
  if (isService()) bestEffort('ask Puppet to stop', emit, () => askToStop(workspace));
  // In this order, so that a Puppet that begins meanwhile finds the request.
  return wasAskedToStop(workspace) && gently.hasBegun();
}

/** Runs `puppet apply` to its end, or stops it and its commands on a signal or a time-out. */
export async function supervise(invocation: PuppetInvocation, io: Io): Promise<Supervised> {
  const { launcher, args, workspace, log, timeout, gently } = invocation;
  io.signal.throwIfAborted();
  io.emit('debug', shellJoin(['puppet', 'apply', ...args]));
  const child = launcher.start(['apply', ...args]);
  const pid = child.process.pid ?? process.pid;
  const ended = launcher.lock.applying(pid, timeout);
  if (child.process.stdout) relayOutput(child.process.stdout, child.exited, (line) => log.add(line), io);
  const guarded = gently && holdUpShutdown(launcher.lock.file, workspace, pid, io.emit);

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
      io.emit('notice', `Stopping once the resource in hand is done, or in ${formatDuration(SECONDS_TO_FINISH)}.`);
      timers.push(setTimeout(kill, milliseconds(SECONDS_TO_FINISH), reason));
    } else kill(reason);
  };
  io.signal.addEventListener('abort', onAbort);

  const code = await child.exited;
  for (const timer of timers) clearTimeout(timer);
  io.signal.removeEventListener('abort', onAbort);
  await Promise.all([killing, guarded]);
  // A Puppet that skipped the rest reports success, even if the signal that goes with the request is late.
  if (wasAskedToStop(workspace)) stopped ??= stoppedBy('SIGTERM');
  if (killing && dpkgIsInterrupted()) stopped = stopped?.with({ hint: DPKG_ADVICE });
  await drain(child.process.stdout, 1);
  ended();
  stopped ??= unsupportedPuppet(workspace);
  return { code, stopped, extract: readJson(join(workspace.dir, 'extract.json'), extract) };
}
