import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { BranchChoice } from '../code/source/branches.js';
import { type Paths, type Places, pathsIn } from '../state/paths.js';
import { orUndefined } from '../system/best-effort.js';
import { asFailure, errorCode, type Failure, usage } from '../system/failure.js';
import { assertOnlyOurs } from '../system/files/ownership.js';
import { accountHome } from '../system/process/environment.js';
import { assertNoUrl } from '../system/web/url.js';
import { conflicts } from './conflicts.js';
import { noConfigFile, parseConfig, readConfigText } from './file.js';
import { type FolderChoice, folderChoice, folderConflicts } from './folder.js';
import { type Layer, parseLayer, type RawSetting, type SettingSource } from './layer.js';
import { definitionOf, KEYS, type Key, keyNamed, nameOf, SCHEMA, type Values, variableOf } from './schema.js';

/** The effective settings, and the few facts that follow from where they came from. */
export interface Settings extends Values, FolderChoice {
  configFile: string;
  healthDir: string;
  paths: Paths;
  /** What a flag or variable names. It ranks above the classifier. */
  asked?: BranchChoice;
  /** What the config file names. It ranks below the classifier. */
  configured?: BranchChoice;
  refAsked: boolean;
}

export interface Resolved {
  settings: Settings;
  origins: Record<Key, { source: SettingSource; where: string }>;
  /** Strongest first. */
  layers: Record<'flag' | 'variable' | 'file', Layer>;
  /** What is wrong with the config file. The settings hold whatever of it was good. */
  fileProblems: Failure[];
  /** Whether the config file exists, but this user may not read it. */
  fileDenied: boolean;
  /** Set when the file that --config names is missing, and `mayBeMissing` allowed that. */
  fileMissing?: Failure;
}

export interface Given {
  /** As oclif parsed them, by name. */
  flags: Readonly<Record<string, unknown>>;
  /** What came after `--`. */
  passthrough?: readonly string[];
  /** Whether a file named by --config may be missing, because it is about to be written, or is the caller's to judge. */
  mayBeMissing?: boolean;
}

function xdg(name: string): string | undefined {
  const value = process.env[`XDG_${name}`];
  return value && isAbsolute(value) ? join(value, 'papply') : undefined;
}

export function defaultPlaces(rootless: boolean): Places & { configFile: string } {
  if (!rootless)
    return { configFile: '/etc/papply/config.yaml', stateDir: SCHEMA.stateDir.default, runDir: '/run/papply' };
  const home = process.env.HOME || accountHome();
  const stateDir = xdg('STATE_HOME') ?? join(home, '.local/state/papply');
  const configFile = join(xdg('CONFIG_HOME') ?? join(home, '.config/papply'), 'config.yaml');
  return { configFile, stateDir, runDir: xdg('RUNTIME_DIR') ?? join(stateDir, 'run') };
}

/** Puppet's spellings of settings that papply has to know about, when they come after `--`. */
const PUPPET_SETTING = /^--(certname|environment|vardir|confdir|tags|skip[_-]tags)(?:=(.*))?$/s;

/** Moves those settings out of the layer's Puppet arguments, and into the layer itself. */
function withPuppetSettings(layer: Layer, base: string): Layer {
  const rest = [...(layer.values.puppetArgs ?? [])];
  const kept: string[] = [];
  const entries: RawSetting[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, name = '', inline] = PUPPET_SETTING.exec(word) ?? [];
    const key = keyNamed(name);
    if (key) entries.push({ key, raw: inline ?? rest.shift() ?? '', where: `--${name}` });
    else kept.push(word);
  }
  if (entries.length === 0) return layer;
  const lifted = parseLayer(layer.source, entries, base);
  return {
    source: layer.source,
    values: { ...layer.values, ...lifted.values, puppetArgs: kept },
    where: { ...layer.where, ...lifted.where },
    problems: [...layer.problems, ...lifted.problems],
  };
}

function flagLayer({ flags, passthrough = [] }: Given, base: string): Layer {
  const entries = KEYS.flatMap((key): RawSetting[] => {
    const value = key === 'puppetArgs' && passthrough.length > 0 ? passthrough : flags[nameOf(key)];
    if (value === undefined) return [];
    return [{ key, raw: Array.isArray(value) ? value.map(String) : String(value), where: `--${nameOf(key)}` }];
  });
  return withPuppetSettings(parseLayer('flag', entries, base), base);
}

function variableLayer(base: string): Layer {
  const entries = KEYS.flatMap((key): RawSetting[] => {
    const raw = process.env[variableOf(key)];
    return raw ? [{ key, raw, where: variableOf(key) }] : [];
  });
  return withPuppetSettings(parseLayer('variable', entries, base), base);
}

export function fileLayer(path: string, required: boolean, keys?: readonly Key[]): Layer {
  const empty = parseLayer('file', [], '/');
  if (path === devNull) return empty;
  try {
    const text = readConfigText(path);
    assertOnlyOurs(path, 'The config file');
    return withPuppetSettings(parseConfig(text, path, keys), dirname(path));
  } catch (error) {
    const failure = asFailure(error, 'settings');
    if (errorCode(failure.cause) !== 'ENOENT') return { ...empty, problems: [failure] };
    if (required) throw failure;
    return empty;
  }
}

/** Flag beats variable beats file beats default. */
export function merge(layers: readonly Layer[]): { values: Values; origins: Resolved['origins'] } {
  const values: Record<string, unknown> = {};
  const origins: Record<string, Resolved['origins'][Key]> = {};
  for (const key of KEYS) {
    const { kind, default: preset } = definitionOf(key);
    const giving = layers.filter((layer) => layer.values[key] !== undefined);
    const given: unknown[] = giving.map((layer) => layer.values[key]);
    const combine = (stronger: unknown, weaker: unknown): unknown => kind.merge?.(weaker, stronger) ?? stronger;
    values[key] = given.length > 0 ? given.reduce(combine) : preset;
    origins[key] = { source: giving[0]?.source ?? 'default', where: giving[0]?.where[key] ?? nameOf(key) };
  }
  return { values: values as Values, origins: origins as Resolved['origins'] };
}

function named({ values: { branch, environment } }: Layer): BranchChoice | undefined {
  return branch || environment ? { branch, environment } : undefined;
}

/** Everything that is wrong with a config file, taken by itself. */
export function checkConfigFile(path: string, repoGiven = false): Failure[] {
  const layer = withPuppetSettings(parseConfig(readConfigText(path), path), dirname(path));
  const { values, origins } = merge([layer]);
  const found = [...conflicts(values, (key) => origins[key].where), ...folderConflicts([layer])];
  const problems = [...layer.problems, ...found.map(({ failure }) => failure)];
  if (problems.length > 0 || values.repo || values.dir || repoGiven) return problems;
  const hint = 'Add "repo: ADDRESS". If runs get it from --repo, give that flag here too.';
  return [usage(`${path} sets no repo, so no run could use it.`, hint)];
}

/** Throws for a bad flag or variable. A bad config file is the caller's to judge: see `fileProblems`. */
export function resolveSettings(given: Given): Resolved {
  const base = orUndefined(() => process.cwd()) ?? '/';
  const flag = flagLayer(given, base);
  const variable = variableLayer(base);
  const [typo] = [...flag.problems, ...variable.problems];
  if (typo) throw typo;

  const chosen = typeof given.flags.config === 'string' ? given.flags.config : process.env.PAPPLY_CONFIG;
  assertNoUrl('PAPPLY_CONFIG', chosen);
  const configFile = chosen
    ? resolve(base, chosen)
    : defaultPlaces(flag.values.rootless ?? variable.values.rootless ?? false).configFile;
  const file = fileLayer(configFile, Boolean(chosen) && !given.mayBeMissing && !existsSync(configFile));

  const { values, origins } = merge([flag, variable, file]);
  const found = [...conflicts(values, (key) => origins[key].where), ...folderConflicts([flag, variable, file])];
  const typed = found.find(({ key }) => origins[key].source !== 'file');
  if (typed && file.problems.length === 0) throw typed.failure;

  const { stateDir: usual, runDir, configFile: usualFile } = defaultPlaces(values.rootless);
  const stateDir = origins.stateDir.source === 'default' ? usual : values.stateDir;
  const settings: Settings = {
    ...values,
    ...folderChoice([flag, variable, file]),
    stateDir,
    paths: pathsIn({ stateDir, runDir }),
    configFile,
    // Manifests install these, so their place does not depend on --config.
    healthDir: join(dirname(usualFile), 'health.d'),
    keyFile: origins.keyFile.source === 'default' ? join(dirname(usualFile), 'key') : values.keyFile,
    asked: named(flag) ?? named(variable),
    configured: named(file),
    refAsked: Boolean(flag.values.ref ?? variable.values.ref),
  };
  return {
    settings,
    origins,
    layers: { flag, variable, file },
    fileProblems: [...file.problems, ...found.map(({ failure }) => failure)],
    fileMissing: chosen && !existsSync(configFile) ? noConfigFile(configFile) : undefined,
    fileDenied: errorCode(file.problems[0]?.cause) === 'EACCES',
  };
}
