import { closeSync, existsSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { failedAtOnce } from '../contract/run-record.js';
import { startedByArgument } from '../contract/started-by.js';
import { loadPuppet } from '../puppet/setup.js';
import { ensureRunDir, ensureState } from '../state/directories.js';
import { recordFailedStart } from '../state/history/recorder.js';
import { liveAgentPid } from '../state/lock/holder.js';
import { noteNextRun, secondsDeferred } from '../state/next-run.js';
import { bestEffort, ignore } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { Failure, isFromSignal, messageOf, notNow } from '../system/failure.js';
import { ensureDir, readIfExists, remove } from '../system/files/files.js';
import { flock } from '../system/files/flock.js';
import { writeAndSweep } from '../system/files/unfinished.js';
import { start } from '../system/process/process.js';
import { selfCommand } from '../system/process/self.js';
import { formatDuration, sleep, stopwatch } from '../system/time/duration.js';
import { type CheckInOptions, checkIn } from './check-in/check-in.js';
import { type SplayOptions, splayDelay } from './splay.js';

export interface DaemonOptions extends CheckInOptions, SplayOptions {
  poll?: number;
}

/** Gives the settings as they are now, and the command line of a run that uses them. It never throws. */
export type Reload = (moreFlags: string[]) => { options: DaemonOptions; runArgs: string[] };

/** Seconds that a full run waits for one in progress. */
const BUSY_WAIT = 60;

/** Holds the daemon's lock and the agent's pid file, by which MCollective finds a daemon to signal. */
async function asOnlyDaemon(options: DaemonOptions, io: Io, work: () => Promise<void>): Promise<void> {
  bestEffort('write to the state directory', io.emit, () => ensureState(options.paths));
  const { pidfile } = (await loadPuppet(options, options.paths, io)).paths;
  ensureRunDir(options.paths);
  const fd = openSync(options.paths.daemonLock, 'a', 0o600);
  try {
    const locked = await flock(fd, 0);
    const other = liveAgentPid(pidfile);
    if (!locked || other)
      throw notNow(
        'busy',
        `A daemon is already running${other ? ` (pid ${other})` : ''}.`,
        'Stop that one first. If systemd started it: systemctl stop papply-daemon',
      );
    ensureDir(dirname(pidfile), 0o755);
    writeAndSweep(pidfile, String(process.pid), 0o644);
    await work();
  } finally {
    bestEffort('remove the pid file', io.emit, () => Number(readIfExists(pidfile)) === process.pid && remove(pidfile));
    closeSync(fd);
  }
}

/** Each run is a process of its own, so it shares nothing with the last, and goes on if the daemon is stopped. */
async function runChild(args: readonly string[], io: Io): Promise<void> {
  const command = selfCommand(args);
  const missing = [command.file, ...command.args].find((file) => !existsSync(file));
  if (missing) throw new Error(`${missing} is gone.`);
  const child = start(command.file, command.args, { ...command, cwd: '/', stdio: ['ignore', 'inherit', 'inherit'] });
  if (child.process.pid === undefined) throw new Error(`${command.file} could not be started.`);
  let leave = (): void => {};
  const stopped = new Promise<void>((resolve) => {
    leave = resolve;
  });
  io.signal.addEventListener('abort', leave);
  const code = await Promise.race([child.exited, stopped]);
  if (code && isFromSignal(code)) io.emit('error', `A run was ended by signal ${code - 128}.`);
  io.signal.removeEventListener('abort', leave);
  child.process.unref();
}

async function reportFailedStart(error: unknown, options: DaemonOptions, io: Io): Promise<void> {
  const hint = 'Check that papply is still installed, and restart the daemon.';
  const failure = new Failure('settings', `The daemon could not start a run: ${messageOf(error)}`, { hint });
  io.emit('error', `${failure.message}\n${hint}`);
  const puppet = await loadPuppet(options, options.paths, io).catch(ignore);
  recordFailedStart(options.paths, failedAtOnce(failure), puppet?.paths, io.emit);
  await checkIn(options, io);
}

async function schedule(reload: Reload, io: Io): Promise<void> {
  // Times are seconds on a stopwatch, which a change of the clock does not move.
  const now = stopwatch();
  let { options } = reload([]);
  let lastRun: number | undefined;
  let lastLook = 0;
  let extraRunAt: number | undefined = secondsDeferred(options.paths) + splayDelay(options);
  let signalled = false;
  let alarm = new AbortController();
  io.signal.addEventListener('abort', () => alarm.abort());
  process.on('SIGUSR1', () => {
    [extraRunAt, signalled] = [0, true];
    alarm.abort();
  });
  process.on('SIGHUP', () => {
    options = reload([]).options;
    io.emit('notice', 'Reloaded the config.');
    alarm.abort();
  });
  if (extraRunAt > 0) io.emit('notice', `The first run is in ${formatDuration(extraRunAt)}.`);

  while (!io.signal.aborted) {
    const never = Number.POSITIVE_INFINITY;
    const runAt = Math.min(extraRunAt ?? never, lastRun === undefined ? never : lastRun + options.interval);
    const pollAt = options.poll && lastRun !== undefined ? lastLook + options.poll : never;
    if (now() < Math.min(runAt, pollAt)) {
      alarm = new AbortController();
      bestEffort('note the next run', io.emit, () => noteNextRun(options.paths, options.interval, runAt - now()));
      await sleep(Math.min(runAt, pollAt) - now(), alarm.signal).catch(ignore);
      continue;
    }
    const full = now() >= runAt;
    const how = full ? ['--no-if-changed', `--wait=${BUSY_WAIT}`] : ['--polling', '--if-changed', '--wait=0'];
    if (signalled) how.push(startedByArgument({ trigger: 'signal', user: null }));
    if (full) [lastRun, extraRunAt, signalled] = [now(), undefined, false];
    const fresh = reload(how);
    options = fresh.options;
    await runChild(fresh.runArgs, io).catch((error: unknown) => reportFailedStart(error, options, io));
    lastLook = now();
  }
}

/** Runs every interval, and polls between, until a signal stops it. No failure of a run ends it. */
export function daemon(reload: Reload, io: Io): Promise<void> {
  const { options } = reload([]);
  return asOnlyDaemon(options, io, async () => {
    const polling = options.poll ? `, and looking for changes every ${formatDuration(options.poll)}` : '';
    io.emit('notice', `Running every ${formatDuration(options.interval)}${polling}.`);
    await schedule(reload, io);
  });
}
