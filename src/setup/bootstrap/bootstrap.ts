import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { requireSource } from '../../code/git/repository.js';
import { workingCopyOf } from '../../code/git/working-copy.js';
import type { Fetched } from '../../contract/replies.js';
import type { RunRecord } from '../../contract/run-record.js';
import { eyamlLevelsIn } from '../../puppet/eyaml.js';
import { findPuppet } from '../../puppet/install.js';
import { loadPuppet } from '../../puppet/setup.js';
import { lastingChanges } from '../../settings/persist.js';
import type { Settings } from '../../settings/resolve.js';
import { warnOfSudoOnlyFiles } from '../../settings/sudo-only.js';
import { checkState, ensureState } from '../../state/directories.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import { type Io, unstoppable } from '../../system/events.js';
import { asFailure, type ErrorInfo, EXIT, type Failure, messageOf } from '../../system/failure.js';
import { installedSchedules } from '../schedule/kinds.js';
import { saveConfig, watchConfig } from './config.js';
import { deliverKeys } from './eyaml-keys.js';
import {
  checkAccess,
  type FetchWrapper,
  refusePlaceholderName,
  requireCheckIn,
  runUntilUnchanged,
} from './first-runs.js';
import { ensureTools, keepingAgentOff, managerFor } from './install.js';
import { type AnnouncedKey, announceKey } from './key.js';
import type { BootstrapOptions } from './options.js';
import { addPackageSource, type PackageSource } from './package-source.js';
import { retryOutages } from './retry.js';
import {
  planSchedule,
  prepareSchedule,
  type Scheduled,
  type SchedulePlan,
  startSchedule,
  watchSchedule,
  withoutCron,
} from './schedule.js';
import { CA_CERTIFICATES, CRON, eyamlFor, GIT, PUPPET, puppetFrom, r10kFor, SSH, type Tool } from './tools.js';
import { hasTrialSource, keepTrialSource, removeTrialSource } from './trial-source.js';

/** The end of a run, or the failure of another step. */
type BootstrapEvent = RunRecord | Failure;

/** What `bootstrap --json` prints. A step that was never reached is null. */
interface BootstrapResult {
  exitCode: number;
  /** The path or URL of the one that was added. */
  packageSource: string | null;
  installed: string[];
  config: { file: string; changed: boolean } | null;
  eyamlKeys: string[];
  /** Only with --no-run. */
  fetched: Fetched | null;
  runs: RunRecord[];
  schedule: Scheduled | null;
  /** Only with a node list, and after a run. */
  key: AnnouncedKey | null;
  error: ErrorInfo | null;
}

export function emptyResult(): BootstrapResult {
  return {
    exitCode: EXIT.ok,
    packageSource: null,
    installed: [],
    config: null,
    eyamlKeys: [],
    fetched: null,
    runs: [],
    schedule: null,
    key: null,
    error: null,
  };
}

/** A bootstrap under way. Each step adds what it has done to the result. */
interface BootstrapContext {
  options: BootstrapOptions;
  io: Io;
  result: BootstrapResult;
  announce(event: BootstrapEvent): void;
}

function recordFailure({ result, announce }: BootstrapContext, error: unknown): void {
  const failure = asFailure(error, 'settings');
  // A run that was stopped has said so itself.
  if (failure.message !== result.error?.message) announce(failure);
  result.exitCode = failure.exitCode;
  result.error = failure.toJSON();
}

async function install({ options, io, result }: BootstrapContext, tools: readonly Tool[]): Promise<void> {
  result.installed.push(...(await ensureTools(tools, options, io)));
}

/** Installs `tools` and Puppet from a new package source, which stays only if a Puppet came from it. */
async function installFrom(source: PackageSource, tools: readonly Tool[], context: BootstrapContext): Promise<void> {
  const { options, io, result } = context;
  const { settings } = options.given;
  const { maxWait } = options;
  const manager = managerFor([PUPPET], options);
  await retryOutages(maxWait, io, () => removeTrialSource(settings.paths, manager, io));
  // First, since the new source may use HTTPS.
  await install(context, [CA_CERTIFICATES]);
  const before = await retryOutages(maxWait, io, () => manager.offered(PUPPET[manager.name], io));
  try {
    // The package may be the agent itself.
    await keepingAgentOff(async () => {
      result.packageSource = await addPackageSource(source, manager, { ...settings, maxWait }, io);
    }, io);
    // A source that the machine had already is among those of before.
    const elsewhere = hasTrialSource(settings.paths) ? before.versions : new Map<string, string>();
    await install(context, [...tools, puppetFrom(source, elsewhere)]);
  } finally {
    const warn = (error: unknown): void => io.emit('warning', `The package source stays. ${messageOf(error)}`);
    if (await PUPPET.present()) keepTrialSource(settings.paths);
    else if (await removeTrialSource(settings.paths, manager, unstoppable(io)).catch(warn)) result.packageSource = null;
  }
}

/** Installs `tools`, and Puppet if the machine has none. */
async function installWithPuppet(context: BootstrapContext, tools: readonly Tool[]): Promise<void> {
  const { packageSource, given } = context.options;
  // No package would put a Puppet where the user says that theirs is.
  if (given.settings.puppet || (await PUPPET.present())) {
    const { executable } = findPuppet(given.settings);
    if (packageSource) context.io.emit('notice', `No package source is needed: Puppet is at ${executable}.`);
    return install(context, tools);
  }
  return packageSource ? installFrom(packageSource, tools, context) : install(context, [...tools, PUPPET]);
}

function toolsFor(settings: Settings): Tool[] {
  const needsCas = /^https:/i.test(settings.repo ?? '') && !settings.caFile;
  const { dir, subdir = '' } = settings;
  const usesGit = !dir || existsSync(join(dir, subdir, 'Puppetfile')) || (existsSync(dir) && workingCopyOf(dir));
  return [...(usesGit ? [GIT, SSH] : []), ...(needsCas ? [CA_CERTIFICATES] : [])];
}

async function provideEyaml(context: BootstrapContext, confdir: string): Promise<void> {
  const { eyamlKeys, maxWait, given } = context.options;
  if (eyamlKeys.length === 0) return;
  context.result.eyamlKeys = await deliverKeys(eyamlKeys, { ...given.settings, confdir, maxWait }, context.io);
  await install(context, [eyamlFor(findPuppet(given.settings), context.io)]);
}

/** Puts the tools, the config file and the keys in place. */
async function prepareMachine(context: BootstrapContext): Promise<void> {
  const { options, io, result } = context;
  const { settings } = options.given;
  await installWithPuppet(context, toolsFor(settings));
  // Before the config is written, since a Puppet that is too old is refused here.
  const puppet = await loadPuppet(settings, settings.paths, io);
  result.config = await saveConfig(options, io);
  warnOfSudoOnlyFiles(settings, io.emit);
  // Without its keys the machine is scheduled all the same, so that it heals once they are there.
  await provideEyaml(context, puppet.paths.confdir).catch((error: unknown) => recordFailure(context, error));
  io.signal.throwIfAborted();
  ensureState(settings.paths);
}

function usesEyaml({ dir }: Fetched, { subdir = '', hieraConfig }: Settings): boolean {
  const files = [join(subdir, 'hiera.yaml'), ...(hieraConfig ? [hieraConfig, join(subdir, hieraConfig)] : [])];
  return files.some((file) => orUndefined(() => eyamlLevelsIn(join(dir, file)).length));
}

/** Only the fetched code can say whether it needs r10k or hiera-eyaml. */
function installingForCode(context: BootstrapContext): FetchWrapper {
  const { options, io } = context;
  const { settings } = options.given;
  const tryToInstall = (tool: Tool): Promise<boolean> =>
    install(context, [tool]).then(
      () => true,
      (error: unknown) => {
        io.signal.throwIfAborted();
        const { message, hint } = asFailure(error, 'apply');
        io.emit('warning', `${message}\n${hint ?? ''}`.trim());
        return false;
      },
    );
  return async (fetch) => {
    const fetched = await fetch().catch(async (error: unknown) => {
      const needsR10k = asFailure(error, 'release').kind === 'no-r10k';
      if (needsR10k && (await tryToInstall(r10kFor(findPuppet(settings))))) return fetch();
      throw error;
    });
    if (options.eyamlKeys.length === 0 && usesEyaml(fetched, settings)) {
      const eyaml = eyamlFor(findPuppet(settings), io);
      // The catalog may need no secret, which a run will show. With no run, the failure would come when nobody watches.
      const isVital = !options.run && options.install && !settings.rootless;
      await (isVital ? install(context, [eyaml]) : tryToInstall(eyaml));
    }
    return fetched;
  };
}

async function makeFirstRuns(context: BootstrapContext, plan: SchedulePlan): Promise<void> {
  const { options, io, result } = context;
  // Where the package sources have none, the manifests may still bring one.
  if (plan.kind === 'cron') await install(context, [CRON]).catch(ignore);
  const keysFailed = result.error !== null;
  const checkConfig = watchConfig(options.given.settings.configFile, io.emit);
  for await (const run of runUntilUnchanged(options.runs, options, io, installingForCode(context))) {
    result.runs.push(run);
    if (!keysFailed || run.error) {
      result.exitCode = run.exitCode;
      result.error = run.error;
    }
    context.announce(run);
  }
  checkConfig();
}

async function fetchOnly(context: BootstrapContext): Promise<void> {
  const { options, io, result } = context;
  try {
    result.fetched = await installingForCode(context)(() => checkAccess(options.runs, options.maxWait, io));
  } catch (error) {
    recordFailure(context, error);
  }
  io.signal.throwIfAborted();
}

async function requireCron(context: BootstrapContext, plan: SchedulePlan): Promise<void> {
  try {
    await install(context, [CRON]);
  } catch (error) {
    const { schedule, failure } = await withoutCron(plan, asFailure(error, 'apply'), context.io);
    context.result.schedule = schedule;
    throw failure;
  }
}

const SCHEDULE_STAYS =
  'The schedule is in place, and runs from the next boot at the latest. To pause it: papply disable';

function onlyEndsSchedule({ run, schedule, given, eyamlKeys, packageSource }: BootstrapOptions): boolean {
  const setsNothing = !packageSource && eyamlKeys.length === 0 && Object.keys(lastingChanges(given)).length === 0;
  return !run && schedule === 'none' && setsNothing && !given.settings.rootless && installedSchedules().length > 0;
}

async function setUp(context: BootstrapContext): Promise<void> {
  const { options, io, result } = context;
  const { settings, fileProblems } = options.given;
  if (fileProblems[0]) throw fileProblems[0];
  requireSource(settings);
  checkState(settings.paths);
  const plan = planSchedule(options);
  await prepareMachine(context);

  // The schedule would do just what this refuses, so it is not installed either.
  if (options.run) await refusePlaceholderName(options.runs, io);
  const prepared = await prepareSchedule(plan, options.run, io);
  if (prepared) result.schedule = { kind: plan.kind, files: plan.files.map(({ path }) => path), changed: true };
  const planAgain = watchSchedule(options);
  await (options.run ? makeFirstRuns(context, plan) : fetchOnly(context));

  // Even after a failure, so that a pushed fix heals the machine.
  const lasting = planAgain();
  if (lasting.kind === 'cron') await requireCron(context, lasting);
  result.schedule = await startSchedule(lasting, { prepared, configChanged: result.config?.changed === true }, io);
  if (options.run) result.key = await announceKey(options.runs, io);
  if (options.run && !result.error) await requireCheckIn(options.runs, options.maxWait, io);
}

/** Takes a bare machine to configured, applied and scheduled. It never throws: every end is in the result. */
export async function bootstrap(
  options: BootstrapOptions,
  io: Io,
  announce: (event: BootstrapEvent) => void,
): Promise<BootstrapResult> {
  const result = emptyResult();
  const context = { options, io, announce, result };
  try {
    // Ending a schedule needs no network, no tools and no valid config.
    if (onlyEndsSchedule(options))
      result.schedule = await startSchedule(planSchedule(options), { prepared: false, configChanged: false }, io);
    else await setUp(context);
  } catch (error) {
    recordFailure(context, error);
    const willRun = result.schedule && (result.schedule.kind !== 'cron' || CRON.present());
    if (willRun && io.signal.aborted) io.emit('notice', SCHEDULE_STAYS);
  }
  return result;
}
