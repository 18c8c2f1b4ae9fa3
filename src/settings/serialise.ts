import { definitionOf, formatValue, KEYS, type Key, nameOf, type Values } from './schema.js';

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
  return (Array.isArray(raw) ? raw : Object.entries(raw).map((pair) => pair.join('='))).map(
    (item) => `--${name}=${item}`,
  );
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
