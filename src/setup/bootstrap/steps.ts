import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { workingCopyOf } from '../../code/git/working-copy.js';
import { findPuppet } from '../../puppet/install.js';
import { loadPuppet } from '../../puppet/setup.js';
import type { Settings } from '../../settings/resolve.js';
import { warnOfSudoOnlyFiles } from '../../settings/sudo-only.js';
import { ensureState } from '../../state/directories.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { asFailure, messageOf } from '../../system/failure.js';
import { saveConfig, watchConfig } from './config.js';
import { deliverKeys } from './eyaml-keys.js';
import { type Mending, proveAccess, runUntilUnchanged } from './first-runs.js';
import type { BootstrapOptions } from './options.js';
import type { BootstrapEvent, BootstrapResult } from './result.js';
import { type SchedulePlan, withoutCron } from './schedule.js';
import { CA_CERTIFICATES, CRON, EYAML, ensureTools, GIT, PUPPET, R10K, SSH, type Tool } from './tools.js';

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
