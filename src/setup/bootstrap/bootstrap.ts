import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { requireSource } from '../../code/git/address.js';
import { workingCopyOf } from '../../code/git/working-copy.js';
import type { Fetched } from '../../contract/replies.js';
import type { RunRecord } from '../../contract/run-record.js';
import { findPuppet } from '../../puppet/install.js';
import { loadPuppet } from '../../puppet/setup.js';
import { lastingChanges } from '../../settings/persist.js';
import type { Settings } from '../../settings/resolve.js';
import { warnOfSudoOnlyFiles } from '../../settings/sudo-only.js';
import { checkState, ensureState } from '../../state/directories.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { asFailure, type ErrorInfo, EXIT, type Failure, messageOf } from '../../system/failure.js';
import { installedSchedules } from '../schedule/kinds.js';
import { saveConfig, watchConfig } from './config.js';
import { deliverKeys } from './eyaml-keys.js';
import { type Mending, proveAccess, refusePlaceholderName, runUntilUnchanged } from './first-runs.js';
import type { BootstrapOptions } from './options.js';
import {
  planSchedule,
  prepareSchedule,
  type Scheduled,
  type SchedulePlan,
  startSchedule,
  watchSchedule,
  withoutCron,
} from './schedule.js';
import { CA_CERTIFICATES, CRON, EYAML, ensureTools, GIT, PUPPET, R10K, SSH, type Tool } from './tools.js';

/** The end of a run, or the failure of another step. */
export type BootstrapEvent = RunRecord | Failure;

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

/** A bootstrap under way. Each step adds what it has done to the result. */
export interface Bootstrapping {
  options: BootstrapOptions;
  io: Io;
  result: BootstrapResult;
  announce(event: BootstrapEvent): void;
}

export function noteFailure({ result, announce }: Bootstrapping, error: unknown): void {
  const failure = asFailure(error, 'settings');
  // A run that was stopped has said so itself.
  if (failure.message !== result.error?.message) announce(failure);
  result.exitCode = failure.exitCode;
  result.error = failure.toJSON();
}

async function install({ options, io, result }: Bootstrapping, tools: readonly Tool[]): Promise<void> {
  result.installed.push(...(await ensureTools(tools, { ...options, rootless: options.given.settings.rootless }, io)));
}

function toolsFor(settings: Settings): Tool[] {
  // No package would put a Puppet where the user says that theirs is.
  if (settings.puppet) findPuppet(settings);
  const needsCas = /^https:/i.test(settings.repo ?? '') && !settings.caFile;
  const { dir, subdir = '' } = settings;
  const usesGit = !dir || existsSync(join(dir, subdir, 'Puppetfile')) || (existsSync(dir) && workingCopyOf(dir));
  return [...(usesGit ? [GIT, SSH] : []), ...(settings.puppet ? [] : [PUPPET]), ...(needsCas ? [CA_CERTIFICATES] : [])];
}

async function provideEyaml(work: Bootstrapping, confdir: string): Promise<void> {
  const { eyamlKeys, maxWait, given } = work.options;
  if (eyamlKeys.length === 0) return;
  work.result.eyamlKeys = await deliverKeys(eyamlKeys, { ...given.settings, confdir, maxWait }, work.io);
  if (!given.settings.puppet) await install(work, [EYAML]);
}

/** Puts the tools, the config file and the keys in place. */
export async function equip(work: Bootstrapping): Promise<void> {
  const { options, io, result } = work;
  const { settings } = options.given;
  await install(work, toolsFor(settings));
  // Before the config is written, since a Puppet that is too old is refused here.
  const puppet = await loadPuppet(settings, settings.paths, io);
  result.config = await saveConfig(options, io);
  warnOfSudoOnlyFiles(settings, io.emit);
  // Without its keys the machine is scheduled all the same, so that it heals once they are there.
  await provideEyaml(work, puppet.paths.confdir).catch((error: unknown) => noteFailure(work, error));
  io.signal.throwIfAborted();
  ensureState(settings.paths);
}

/** Only the fetched code can say whether it needs r10k. */
function installingR10k(work: Bootstrapping): Mending {
  return (fetch) =>
    fetch().catch(async (error: unknown) => {
      if (asFailure(error, 'release').kind !== 'no-r10k') throw error;
      await install(work, [R10K]).catch((refusal: unknown) => {
        work.io.signal.throwIfAborted();
        work.io.emit('warning', messageOf(refusal));
        throw error;
      });
      return fetch();
    });
}

export async function makeFirstRuns(work: Bootstrapping, plan: SchedulePlan): Promise<void> {
  const { options, io, result } = work;
  // Where the package sources have none, the manifests may still bring one.
  if (plan.kind === 'cron') await install(work, [CRON]).catch(ignore);
  const keysFailed = result.error !== null;
  const checkConfig = watchConfig(options.given.settings.configFile, io.emit);
  for await (const run of runUntilUnchanged(options.runs, options, io, installingR10k(work))) {
    result.runs.push(run);
    if (!keysFailed || run.error) {
      result.exitCode = run.exitCode;
      result.error = run.error;
    }
    work.announce(run);
  }
  checkConfig();
}

export async function fetchOnly(work: Bootstrapping): Promise<void> {
  const { options, io, result } = work;
  try {
    result.fetched = await installingR10k(work)(() => proveAccess(options.runs, options.maxWait, io));
  } catch (error) {
    noteFailure(work, error);
  }
  io.signal.throwIfAborted();
}

export async function requireCron(work: Bootstrapping, plan: SchedulePlan): Promise<void> {
  try {
    await install(work, [CRON]);
  } catch (error) {
    const { schedule, failure } = await withoutCron(plan, asFailure(error, 'apply'), work.io);
    work.result.schedule = schedule;
    throw failure;
  }
}

const SCHEDULE_STAYS =
  'The schedule is in place, and runs from the next boot at the latest. To hold it: papply disable';

function onlyEndsSchedule({ run, schedule, given, eyamlKeys }: BootstrapOptions): boolean {
  const setsNothing = eyamlKeys.length === 0 && Object.keys(lastingChanges(given)).length === 0;
  return !run && schedule === 'none' && setsNothing && !given.settings.rootless && installedSchedules().length > 0;
}

/** This needs no network, no tools and no valid config. */
async function endSchedule({ options, io, result }: Bootstrapping): Promise<void> {
  result.schedule = await startSchedule(planSchedule(options), { prepared: false, configChanged: false }, io);
}

async function setUp(work: Bootstrapping): Promise<void> {
  const { options, io, result } = work;
  const { settings, fileProblems } = options.given;
  if (fileProblems[0]) throw fileProblems[0];
  requireSource(settings);
  checkState(settings.paths);
  const plan = planSchedule(options);
  await equip(work);

  // The schedule would do just what this refuses, so it is not installed either.
  if (options.run) await refusePlaceholderName(options.runs, io);
  const prepared = await prepareSchedule(plan, io);
  if (prepared) result.schedule = { kind: plan.kind, files: plan.files.map(({ path }) => path), changed: true };
  const planAgain = watchSchedule(options);
  await (options.run ? makeFirstRuns(work, plan) : fetchOnly(work));

  // Even after a failure, so that a pushed fix heals the machine.
  const lasting = planAgain();
  if (lasting.kind === 'cron') await requireCron(work, lasting);
  result.schedule = await startSchedule(lasting, { prepared, configChanged: result.config?.changed === true }, io);
}

/** Takes a bare machine to configured, applied and scheduled. It never throws: every end is in the result. */
export async function bootstrap(
  options: BootstrapOptions,
  io: Io,
  announce: (event: BootstrapEvent) => void,
): Promise<BootstrapResult> {
  const work = { options, io, announce, result: nothingDone() };
  try {
    await (onlyEndsSchedule(options) ? endSchedule(work) : setUp(work));
  } catch (error) {
    noteFailure(work, error);
    const { schedule } = work.result;
    const willRun = schedule && (schedule.kind !== 'cron' || CRON.present());
    if (willRun && io.signal.aborted) io.emit('notice', SCHEDULE_STAYS);
  }
  return work.result;
}
