import type { RunOptions } from '../../agent/options.js';
import type { Fetched } from '../../contract/replies.js';
import type { RunRecord } from '../../contract/run-record.js';
import { findPuppet } from '../../puppet/install.js';
import { requireRepo } from '../../repo/address.js';
import { updateConfigFile } from '../../settings/edit-file.js';
import { configFlags, givenIn, scheduleSplays } from '../../settings/explicit.js';
import { lastingChanges, passingRestraints } from '../../settings/persist.js';
import type { Resolved, Settings } from '../../settings/resolve.js';
import { checkState, ensureState } from '../../state/directories.js';
import { formatDuration } from '../../system/duration.js';
import type { Io } from '../../system/events.js';
import { asFailure, type ErrorInfo, EXIT, type Failure, usage } from '../../system/failure.js';
import { requireRoot } from '../../system/ownership.js';
import { installSchedule, type Planned } from '../schedule/install.js';
import { hasSystemd, installedSchedules, SCHEDULES, type ScheduleKind, systemdIsRunning } from '../schedule/kinds.js';
import { ownProgram } from '../schedule/own-program.js';
import { proveAccess, refusePlaceholderName, runUntilUnchanged } from './first-runs.js';
import { CA_CERTIFICATES, CRON, ensureTools, GIT, PUPPET, SSH, type Tool } from './tools.js';

/** Bootstrap's own flags. */
export interface BootstrapOptions {
  install: boolean;
  /** Whether to apply, or only fetch. */
  run: boolean;
  maxRuns: number;
  /** Seconds to wait for a lock, the network and the servers. */
  maxWait: number;
  schedule?: ScheduleKind;
  /** The settings as they were given. Those that last go into the config file. */
  given: Resolved;
  /** The settings of bootstrap's own runs. */
  runs: RunOptions;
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
function planSchedule({ given, schedule }: BootstrapOptions): Planned {
  const { settings } = given;
  if (settings.rootless && schedule !== 'none') {
    throw usage(
      'Only root can install a schedule.',
      'Add --schedule none, and start "papply daemon --rootless" yourself.',
    );
  }
  const kind = schedule ?? installedSchedules()[0] ?? (hasSystemd() ? 'systemd' : 'cron');
  if (SCHEDULES[kind].unit && !hasSystemd()) {
    throw usage(`The ${kind} schedule needs systemd, which is not installed.`, 'Use --schedule cron.');
  }
  // The other settings of scheduled runs come from the config file.
  const job = {
    ...settings,
    splay: scheduleSplays(given),
    program: ownProgram(),
    flags: configFlags(given),
    passthrough: [],
  };
  return { kind, files: SCHEDULES[kind].files(job) };
}

function toolsFor(settings: Settings): Tool[] {
  // No package would put a Puppet where the user says that theirs is.
  if (settings.puppet) findPuppet(settings);
  const needsCas = /^https:/i.test(settings.repo ?? '') && !settings.caFile;
  return [GIT, SSH, ...(settings.puppet ? [] : [PUPPET]), ...(needsCas ? [CA_CERTIFICATES] : [])];
}

async function schedule(
  { kind, files }: Planned,
  configChanged: boolean,
  { settings, layers }: Resolved,
  io: Io,
): Promise<BootstrapResult['schedule']> {
  const changed = !settings.rootless && (await installSchedule({ kind, files }, configChanged, io));
  const paths = files.map(({ path }) => path);
  if (kind !== 'none') {
    const from = SCHEDULES[kind].unit && !systemdIsRunning() ? ', from the next boot' : '';
    const what = `every ${formatDuration(settings.interval)}${from}: ${paths.join(', ')}`;
    io.emit('done', `${changed ? 'Scheduled' : 'Already scheduled'} ${what}`);
    if (settings.poll && kind !== 'daemon') io.emit('warning', '"poll" has no effect without --schedule daemon.');
    const restraints = passingRestraints(givenIn(layers.flag, layers.variable));
    if (restraints.length > 0) {
      const hint = 'To keep that, put it in the config file. To hold them back, run "papply disable".';
      io.emit('warning', `Scheduled runs will apply without ${restraints.join(', ')}. ${hint}`);
    }
  }
  return { kind, files: paths, changed };
}

/** The end of a run, or the failure of another step. */
export type BootstrapEvent = RunRecord | Failure;

/** Takes a bare machine to configured, applied and scheduled. It never throws: every end is in the result. */
export async function bootstrap(
  options: BootstrapOptions,
  io: Io,
  announce: (event: BootstrapEvent) => void,
): Promise<BootstrapResult> {
  const { given, runs, maxWait } = options;
  const { settings } = given;
  const result = nothingDone();
  const failed = (error: unknown): void => {
    const failure = asFailure(error, 'settings');
    // A run that was stopped has said so itself.
    if (failure.message !== result.error?.message) announce(failure);
    Object.assign(result, { exitCode: failure.exitCode, error: failure.toJSON() });
  };
  const toolOptions = { ...options, rootless: settings.rootless };

  try {
    requireRepo(settings);
    requireRoot(settings);
    checkState(settings.paths);
    const planned = planSchedule(options);
    result.installed = await ensureTools(toolsFor(settings), toolOptions, io);

    const file = settings.configFile;
    result.config = { file, changed: updateConfigFile(file, lastingChanges(given)) };
    io.emit('done', result.config.changed ? `Wrote ${file}` : `${file} is up to date`);
    ensureState(settings.paths);

    if (options.run) {
      // The schedule would do just what this refuses, so it is not installed either.
      await refusePlaceholderName(runs, io);
      for await (const run of runUntilUnchanged(runs, options, io)) {
        result.runs.push(run);
        Object.assign(result, { exitCode: run.exitCode, error: run.error });
        announce(run);
      }
    } else {
      result.fetched = (await proveAccess(runs, maxWait, io).catch(failed)) ?? null;
      io.signal.throwIfAborted();
    }

    // Even after a failure, so that a pushed fix heals the machine.
    result.schedule = await schedule(planned, result.config.changed, given, io);
    // After the runs, since the manifests may bring a cron of their own choice.
    if (planned.kind === 'cron') result.installed.push(...(await ensureTools([CRON], toolOptions, io)));
  } catch (error) {
    failed(error);
  }
  return result;
}
