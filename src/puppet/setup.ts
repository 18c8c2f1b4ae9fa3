import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import * as z from 'zod/mini';
import type { Paths } from '../state/paths.js';
import { bestEffort } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { ensureDir, tryRead } from '../system/files/files.js';
import { keyOf } from '../system/hash.js';
import type { Environment } from '../system/process/environment.js';
import { parseJson, tryReadJson, writeJson } from '../system/text/json.js';
import { lastLines } from '../system/text/text.js';
import { confValue, type PuppetConf, parsePuppetConf, withFolders } from './conf.js';
import { findPuppet, type Install, puppetEnvironment } from './install.js';

export interface SetupOptions {
  puppet?: string;
  vardir?: string;
  confdir?: string;
}

const path = z.string().check(z.minLength(1));

/** Where an agent on this machine keeps its files, under Puppet's own names for them. */
const puppetPaths = z.object({
  confdir: path,
  config: path,
  codedir: path,
  vardir: path,
  statedir: path,
  publicdir: path,
  classfile: path,
  resourcefile: path,
  statefile: path,
  lastrunfile: path,
  lastrunreport: path,
  transactionstorefile: path,
  agent_catalog_run_lockfile: path,
  agent_disabled_lockfile: path,
  pidfile: path,
});
export type PuppetPaths = z.infer<typeof puppetPaths>;

/** Puppet as it is set up on this machine. */
export interface Puppet {
  install: Install;
  paths: PuppetPaths;
  conf: PuppetConf;
  /** The arguments that --vardir and --confdir stand for. */
  dirArgs: string[];
}

function dirArgsFor({ vardir, confdir }: SetupOptions): string[] {
  const moved = { vardir: '', statedir: 'state', publicdir: 'public', rundir: 'run', logdir: 'log' };
  return [
    ...(confdir ? ['--confdir', confdir] : []),
    ...(vardir ? Object.entries(moved).flatMap(([name, dir]) => [`--${name}`, join(vardir, dir)]) : []),
  ];
}

/** Asks Puppet for settings as the agent sees them. It costs a Ruby start. */
async function printSettings(
  install: Install,
  dirArgs: string[],
  names: string[],
  signal?: AbortSignal,
): Promise<string> {
  // Loaded here, so that `status` with a warm cache does without it.
  const { exec } = await import('../system/process/process.js');
  const args = ['config', 'print', '--section', 'agent', '--render-as', 'json', '--color=false'];
  const { ok, stdout, stderr } = await exec(install.executable, [...args, ...dirArgs, ...names], {
    env: puppetEnvironment(install),
    signal,
    timeout: 120,
  });
  if (ok) return /^\{.*\}$/m.exec(stdout)?.[0] ?? '';
  throw new Failure('apply', `Puppet cannot read its settings: ${lastLines(stderr) || 'it gave no answer.'}`, {
    hint: `Run "${install.executable} config print", and fix what it reports.`,
    noFallback: true,
  });
}

function unreadable(install: Install): Failure {
  return new Failure('apply', `${install.executable} did not print its settings as Puppet does.`, {
    hint: 'papply needs Puppet 7 or newer, or OpenVox.',
    noFallback: true,
  });
}

/** A Puppet that is too old has no `publicdir`, so only one that fails here is asked for its version. */
async function askForPaths(install: Install, dirArgs: string[], signal: AbortSignal): Promise<PuppetPaths> {
  try {
    const printed = await printSettings(install, dirArgs, Object.keys(puppetPaths.shape), signal);
    const paths = parseJson(printed, puppetPaths);
    if (!paths) throw unreadable(install);
    return paths;
  } catch (error) {
    const { refuseIfTooOld, versionOf } = await import('./version.js');
    refuseIfTooOld(install, await versionOf(install, signal));
    throw error;
  }
}

const cacheEntry = z.object({ key: z.string(), paths: puppetPaths });

/** Finds Puppet and its paths. They are cached until the executable or puppet.conf changes, if the state directory exists. */
export async function loadPuppet(
  options: SetupOptions,
  state: Paths | undefined,
  { signal, emit }: Io,
): Promise<Puppet> {
  const install = findPuppet(options);
  const dirArgs = dirArgsFor(options);
  const confText = (paths: PuppetPaths): string => tryRead(paths.config) ?? '';
  const keyFor = (paths: PuppetPaths): string =>
    keyOf(install.key, dirArgs, process.getuid?.() || null, confText(paths));

  const cached = state && tryReadJson(state.puppetPaths, cacheEntry);
  let paths = cached && cached.key === keyFor(cached.paths) ? cached.paths : undefined;
  if (!paths) {
    paths = await askForPaths(install, dirArgs, signal);
    const entry = { key: keyFor(paths), paths };
    // The certname can change with no file changing, and so can a path that is made from it.
    if (!/\$\{?certname/.test(confText(paths)) && state && existsSync(state.format)) {
      bestEffort("cache Puppet's paths", emit, () => ensureDir(state.cache) && writeJson(state.puppetPaths, entry));
    }
  }
  return { install, paths, conf: parsePuppetConf(confText(paths)), dirArgs };
}

/** The name that Puppet gives this machine now. It is never cached, since a new machine often changes its name. */
export async function certnameOf(puppet: Puppet, signal?: AbortSignal): Promise<string> {
  const configured = confValue(puppet.conf, 'certname');
  if (configured && !configured.includes('$')) return configured;
  const { certname } = await settingsOf(puppet, ['certname'], signal);
  if (!certname) throw unreadable(puppet.install);
  return certname;
}

/** Other settings as the agent sees them, for the machine called `certname`. It costs a Ruby start. */
export async function settingsOf<Name extends string>(
  { install, dirArgs }: Puppet,
  names: readonly Name[],
  signal?: AbortSignal,
  certname?: string,
): Promise<Record<Name, string>> {
  const args = [...dirArgs, ...(certname ? ['--certname', certname] : [])];
  // Puppet prints a lone setting as bare text.
  const printed = await printSettings(install, args, [...names, 'confdir'], signal);
  const values = parseJson(printed, z.record(z.string(), z.string()));
  if (!values || names.some((name) => values[name] === undefined)) throw unreadable(install);
  return values as Record<Name, string>;
}

/** What a classifier would inherit from Puppet, which takes its PATH from puppet.conf if that has one. */
export function classifierEnvironment(puppet: Puppet | undefined): Environment {
  const env = puppetEnvironment(puppet?.install);
  const first = puppet?.conf.main?.path;
  return first && first !== 'none' ? { ...env, PATH: `${first}${delimiter}${env.PATH}` } : env;
}

/** The program and arguments of the classifier that puppet.conf names, if any. */
export function configuredClassifier({ conf, paths }: Puppet): string[] | undefined {
  if (confValue(conf, 'node_terminus') !== 'exec') return undefined;
  const command = confValue(conf, 'external_nodes');
  return command === undefined ? undefined : withFolders(command, paths).split(/\s+/);
}
