import type { Layer } from './layer.js';
import { defaultPlaces, merge, type Resolved } from './resolve.js';
import { definitionOf, formatValue, KEYS, type Key, nameOf, type Values } from './schema.js';

/** What these layers say, strongest first, with no defaults filled in. */
export function givenIn(...layers: Layer[]): Partial<Values> {
  const { values, origins } = merge(layers);
  // Branch and environment are one choice, which the strongest source that speaks makes alone.
  const { branch, environment } = layers.find((each) => each.values.branch || each.values.environment)?.values ?? {};
  const given = KEYS.filter((key) => origins[key].source !== 'default').map((key) => [key, values[key]]);
  // So are the repository and the folder.
  const { repo, dir } = layers.find((each) => each.values.repo || each.values.dir)?.values ?? {};
  const ofRepository = dir ? { branch: undefined, ref: undefined } : {};
  return { ...Object.fromEntries(given), branch, environment, repo, dir, ...ofRepository };
}

/** Unlike a run by hand, a schedule splays unless it is told not to. */
export function scheduleSplays({ settings, origins }: Resolved): boolean {
  return settings.splay || origins.splay.source === 'default';
}

/** The flag that leads another papply to the same config file, if it is not the usual one. */
export function configFlags({ settings }: Resolved): string[] {
  return settings.configFile === defaultPlaces(false).configFile ? [] : [`--config=${settings.configFile}`];
}

/** The settings as the keys and values of a config file. */
export function asFileEntries(values: Partial<Values>): Record<string, unknown> {
  const given = KEYS.filter((key) => values[key] !== undefined);
  return Object.fromEntries(given.map((key) => [nameOf(key), formatValue(key, values[key])]));
}

function flagsFor(key: Key, value: unknown): string[] {
  const name = nameOf(key);
  const raw = formatValue(key, value);
  if (!definitionOf(key).kind.label) return [raw ? `--${name}` : `--no-${name}`];
  if (typeof raw !== 'object') return [`--${name}=${raw}`];
  const items = Array.isArray(raw) ? raw : Object.entries(raw).map((pair) => pair.join('='));
  return items.map((item) => `--${name}=${item}`);
}

/** The settings as a command line. Puppet's arguments are apart, since they must come last, after `--`. */
export function asArguments(values: Partial<Values>): { flags: string[]; passthrough: string[] } {
  const given = KEYS.filter((key) => key !== 'puppetArgs' && values[key] !== undefined);
  const passed = values.puppetArgs ?? [];
  return {
    flags: given.flatMap((key) => flagsFor(key, values[key])),
    passthrough: passed.length > 0 ? ['--', ...passed] : [],
  };
}
