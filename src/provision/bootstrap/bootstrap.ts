import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { RunOptions } from '../../agent/options.js';
import type { Fetched } from '../../contract/replies.js';
import type { RunRecord } from '../../contract/run-record.js';
import { findPuppet } from '../../puppet/install.js';
import { loadPuppet } from '../../puppet/setup.js';
import { requireSource } from '../../repo/address.js';
import { workingCopyOf } from '../../repo/working-copy.js';
import { lastingChanges } from '../../settings/persist.js';
import type { Resolved, Settings } from '../../settings/resolve.js';
import { warnOfSudoOnlyFiles } from '../../settings/sudo-only.js';
import { checkState, ensureState } from '../../state/directories.js';
import type { Io } from '../../system/events.js';
import { asFailure, type ErrorInfo, EXIT, type Failure } from '../../system/failure.js';
import { requireRoot } from '../../system/ownership.js';
import { passOver } from '../../system/passed-over.js';
import type { ScheduleKind } from '../schedule/kinds.js';
import { installedSchedules } from '../schedule/kinds.js';
import { saveConfig, watchConfig } from './config.js';
import type { KeyDelivery } from './eyaml-keys.js';
import { deliverKeys } from './eyaml-keys.js';
import { proveAccess, refusePlaceholderName, runUntilUnchanged } from './first-runs.js';
import { planSchedule, prepareSchedule, type Scheduled, startSchedule, withoutCron } from './schedule.js';
import { CA_CERTIFICATES, CRON, EYAML, ensureTools, GIT, PUPPET, SSH, type Tool } from './tools.js';

/** Bootstrap's own flags. */
export interface BootstrapOptions {
  install: boolean;
  /** Whether to apply, or only fetch. */
  run: boolean;
  maxRuns: number;
  /** Seconds to wait for a lock, the network and the servers. */
  maxWait: number;
  schedule?: ScheduleKind;
  eyamlKeys: readonly KeyDelivery[];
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
  eyamlKeys: string[];
  /** Only with --no-run. */
  fetched: Fetched | null;
  runs: RunRecord[];
  schedule: Scheduled | null;
  error: ErrorInfo | null;
}

export function nothingDone(): BootstrapResult {
  return {
    exitCode: EXIT.ok,
    installed: [],
    config: null,
    eyamlKeys: [],
    fetched: null,
    runs: [],
    schedule: null,
    error: null,
  };
}

function toolsFor(settings: Settings): Tool[] {
  // No package would put a Puppet where the user says that theirs is.
  if (settings.puppet) findPuppet(settings);
  const needsCas = /^https:/i.test(settings.repo ?? '') && !settings.caFile;
  const { dir, subdir = '' } = settings;
  const usesGit = !dir || existsSync(join(dir, subdir, 'Puppetfile')) || (existsSync(dir) && workingCopyOf(dir));
  return [...(usesGit ? [GIT, SSH] : []), ...(settings.puppet ? [] : [PUPPET]), ...(needsCas ? [CA_CERTIFICATES] : [])];
}

/** That needs no network, no tools and no valid config. */
function onlyEndsSchedule({ run, schedule, given, eyamlKeys }: BootstrapOptions): boolean {
  const setsNothing = eyamlKeys.length === 0 && Object.keys(lastingChanges(given)).length === 0;
  return !run && schedule === 'none' && setsNothing && installedSchedules().length > 0;
}

async function provideEyaml(
  result: BootstrapResult,
  options: BootstrapOptions,
  confdir: string,
  io: Io,
): Promise<void> {
  const {
    eyamlKeys,
    maxWait,
    given: { settings },
  } = options;
  if (eyamlKeys.length === 0) return;
  result.eyamlKeys = await deliverKeys(eyamlKeys, { ...settings, confdir, maxWait }, io);
  if (settings.puppet) return;
  result.installed.push(...(await ensureTools([EYAML], { ...options, rootless: settings.rootless }, io)));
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
    requireRoot(settings);
    if (onlyEndsSchedule(options)) {
      const none = planSchedule(options);
      const prepared = await prepareSchedule(none, io);
      return { ...result, schedule: await startSchedule(none, { prepared, configChanged: false }, io) };
    }
    if (given.fileProblems[0]) throw given.fileProblems[0];
    requireSource(settings);
    checkState(settings.paths);
    const planned = planSchedule(options);
    result.installed = await ensureTools(toolsFor(settings), toolOptions, io);

    // Before the config is written, since a Puppet that is too old is refused here.
    const puppet = await loadPuppet(settings, settings.paths, io);
    result.config = await saveConfig(options, io);
    warnOfSudoOnlyFiles(settings, io.emit);
    // Without its keys the machine is scheduled all the same, so that it heals once they are there.
    await provideEyaml(result, options, puppet.paths.confdir, io).catch(failed);
    io.signal.throwIfAborted();
    ensureState(settings.paths);

    // The schedule would do just what this refuses, so it is not installed either.
    if (options.run) await refusePlaceholderName(runs, io);
    const prepared = await prepareSchedule(planned, io);
    if (prepared) result.schedule = { kind: planned.kind, files: planned.files.map(({ path }) => path), changed: true };
    const installCron = async (): Promise<void> => {
      if (planned.kind === 'cron') result.installed.push(...(await ensureTools([CRON], toolOptions, io)));
    };

    if (options.run) {
      // Where the package sources have none, the manifests may still bring one.
      await installCron().catch(passOver);
      const keysFailed = result.error !== null;
      const checkConfig = watchConfig(settings.configFile, io.emit);
      for await (const run of runUntilUnchanged(runs, options, io)) {
        result.runs.push(run);
        if (!keysFailed || run.error) Object.assign(result, { exitCode: run.exitCode, error: run.error });
        announce(run);
      }
      checkConfig();
    } else {
      result.fetched = (await proveAccess(runs, maxWait, io).catch(failed)) ?? null;
      io.signal.throwIfAborted();
    }

    // Even after a failure, so that a pushed fix heals the machine.
    await installCron().catch(async (error: unknown) => {
      const { schedule, failure } = await withoutCron(planned, asFailure(error, 'apply'), io);
      result.schedule = schedule;
      throw failure;
    });
    result.schedule = await startSchedule(planned, { prepared, configChanged: result.config.changed }, io);
  } catch (error) {
    failed(error);
    if (result.schedule && io.signal.aborted)
      io.emit(
        'notice',
        'The schedule is in place, and runs from the next boot at the latest. To hold it: papply disable',
      );
  }
  return result;
}
