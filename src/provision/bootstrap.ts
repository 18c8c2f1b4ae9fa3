import type { Fetched } from '../contract/replies.js';
import type { RunRecord } from '../contract/run-record.js';
import { findPuppet } from '../puppet/install.js';
import { requireRepo } from '../repo/address.js';
import { checkState, ensureState } from '../state/directories.js';
import { formatDuration } from '../system/duration.js';
import type { Io } from '../system/events.js';
import { asFailure, type ErrorInfo, EXIT, type Failure, usage } from '../system/failure.js';
import { requireRoot } from '../system/ownership.js';
import { type FirstRunOptions, proveAccess, refusePlaceholderName, runUntilSettled } from './first-runs.js';
import { ownProgram } from './own-program.js';
import { hasSystemd, installedSchedules, SCHEDULES, type ScheduleKind, systemdIsRunning } from './schedule.js';
import { installSchedule, type Planned } from './schedule-install.js';
import { CA_CERTIFICATES, CRON, ensureTools, GIT, PUPPET, SSH, type Tool, type ToolOptions } from './tools.js';

export interface BootstrapOptions extends FirstRunOptions, ToolOptions {
  configFile: string;
  /** Writes the config file, and says whether it changed. */
  saveConfig(): boolean;
  /** Whether to apply, or only fetch. */
  run: boolean;
  schedule?: ScheduleKind;
  /** The flags of scheduled runs. Their settings come from the config file. */
  scheduleFlags: string[];
  poll?: number;
  /** Flags that hold these runs back, and will not hold the scheduled ones. */
  restraints: string[];
  onRun(record: RunRecord): void;
  onFailure(failure: Failure): void;
}

/** What `bootstrap --json` prints. A step that was never reached is null. */
export interface BootstrapResult {
  exitCode: number;
  installed: string[];
  config: { file: string; changed: boolean } | null;
  /** Only with --no-run. */
  fetched: Fetched | null;
  runs: RunRecord[];
  schedule: { kind: ScheduleKind; files: string[]; changed: boolean } | null;
  error: ErrorInfo | null;
}

export function nothingDone(): BootstrapResult {
  return { exitCode: EXIT.ok, installed: [], config: null, fetched: null, runs: [], schedule: null, error: null };
}

/** Settled first, so that a schedule that cannot work is refused before anything changes. */
function planSchedule(options: BootstrapOptions): Planned {
  if (options.rootless && options.schedule !== 'none') {
    throw usage(
      'Only root can install a schedule.',
      'Add --schedule none, and start "papply daemon --rootless" yourself.',
    );
  }
  const kind = options.schedule ?? installedSchedules()[0] ?? (hasSystemd() ? 'systemd' : 'cron');
  if (SCHEDULES[kind].unit && !hasSystemd()) {
    throw usage(`The ${kind} schedule needs systemd, which is not installed.`, 'Use --schedule cron.');
  }
  const job = { ...options, program: ownProgram(), flags: options.scheduleFlags, passthrough: [] };
  return { kind, files: SCHEDULES[kind].files(job) };
}

function toolsFor(options: BootstrapOptions): Tool[] {
  // No package would put a Puppet where the user says that theirs is.
  if (options.puppet) findPuppet(options);
  const needsCas = /^https:/i.test(options.repo ?? '') && !options.caFile;
  return [GIT, SSH, ...(options.puppet ? [] : [PUPPET]), ...(needsCas ? [CA_CERTIFICATES] : [])];
}

async function schedule(
  { kind, files }: Planned,
  configChanged: boolean,
  options: BootstrapOptions,
  io: Io,
): Promise<BootstrapResult['schedule']> {
  const changed = !options.rootless && (await installSchedule({ kind, files }, configChanged, io));
  const paths = files.map(({ path }) => path);
  if (kind !== 'none') {
    const from = SCHEDULES[kind].unit && !systemdIsRunning() ? ', from the next boot' : '';
    const what = `every ${formatDuration(options.interval)}${from}: ${paths.join(', ')}`;
    io.emit('done', `${changed ? 'Scheduled' : 'Already scheduled'} ${what}`);
    if (options.poll && kind !== 'daemon') io.emit('warning', '"poll" has no effect without --schedule daemon.');
    if (options.restraints.length > 0) {
      const hint = 'To keep that, put it in the config file. To hold them back, run "papply disable".';
      io.emit('warning', `Scheduled runs will apply without ${options.restraints.join(', ')}. ${hint}`);
    }
  }
  return { kind, files: paths, changed };
}

/** Takes a bare machine to configured, applied and scheduled. It never throws: every end is in the result. */
export async function bootstrap(options: BootstrapOptions, io: Io): Promise<BootstrapResult> {
  const result = nothingDone();
  const failed = (error: unknown): void => {
    const failure = asFailure(error, 'settings');
    // A run that was stopped has said so itself.
    if (failure.message !== result.error?.message) options.onFailure(failure);
    Object.assign(result, { exitCode: failure.exitCode, error: failure.toJSON() });
  };
  // A run that is in progress may be the schedule's own, and is no reason to give up.
  const runOptions = { ...options, splay: false, ifChanged: false, wait: options.wait || options.maxWait };

  try {
    requireRepo(options);
    requireRoot(options);
    checkState(options.paths);
    const planned = planSchedule(options);
    result.installed = await ensureTools(toolsFor(options), options, io);

    result.config = { file: options.configFile, changed: options.saveConfig() };
    io.emit('done', result.config.changed ? `Wrote ${options.configFile}` : `${options.configFile} is up to date`);
    ensureState(options.paths);

    if (options.run) {
      // The schedule would do just what this refuses, so it is not installed either.
      await refusePlaceholderName(runOptions, io);
      for await (const record of runUntilSettled(runOptions, io)) {
        result.runs.push(record);
        Object.assign(result, { exitCode: record.exitCode, error: record.error });
        options.onRun(record);
      }
    } else {
      result.fetched = (await proveAccess(runOptions, io).catch(failed)) ?? null;
      io.signal.throwIfAborted();
    }

    // Even after a failure, so that a pushed fix heals the machine.
    result.schedule = await schedule(planned, result.config.changed, options, io);
    // After the runs, since the manifests may bring a cron of their own choice.
    if (planned.kind === 'cron') result.installed.push(...(await ensureTools([CRON], options, io)));
  } catch (error) {
    failed(error);
  }
  return result;
}
