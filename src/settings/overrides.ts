import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { shapesCatalog } from '../rules/run-scope.js';
import { defaultPlaces, merge, type Resolved } from './resolve.js';
import { definitionOf, KEYS, nameOf, type Values } from './schema.js';

/** The settings that shape a catalog, by their names. Two ways to write the same thing give the same value. */
export function catalogSettings(values: Values): Record<string, unknown> {
  const normal = {
    ...values,
    tags: values.tags.toSorted(),
    skipTags: values.skipTags.toSorted(),
    fact: Object.entries(values.fact).sort(),
    puppetArgs: values.puppetArgs.filter(shapesCatalog),
  };
  const keys = KEYS.filter((key) => definitionOf(key).shapesCatalog);
  return Object.fromEntries(keys.map((key) => [nameOf(key), normal[key]]));
}

/** Those of them that a flag or variable has changed from what the machine's config file says. */
export function catalogOverrides({ settings, layers }: Resolved): Record<string, unknown> {
  const usual = catalogSettings(merge([layers.file]).values);
  const changed = Object.entries(catalogSettings(settings)).filter(
    ([name, value]) => !isDeepStrictEqual(value, usual[name]),
  );
  // Alone, an environment only chooses the code. Beside a branch, it gives that code other data.
  const { branch = settings.dir, environment } = settings.asked ?? {};
  const known = [branch, settings.configured?.environment ?? settings.configured?.branch];
  if (branch && environment && !known.includes(environment)) changed.push(['environment', environment]);
  const { configFile } = defaultPlaces(settings.rootless);
  if (settings.configFile !== configFile && existsSync(configFile)) changed.push(['config', settings.configFile]);
  return Object.fromEntries(changed);
}
