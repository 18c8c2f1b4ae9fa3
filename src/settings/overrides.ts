import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { catalogArgs } from '../rules/run-scope.js';
import { defaultPlaces, type Settings } from './resolve.js';
import { definitionOf, KEYS, keysIn, nameOf, type Values } from './schema.js';

/** The settings that shape a catalog, by their flags. Two ways to write the same thing give the same value. */
export function catalogSettings(values: Values): Record<string, unknown> {
  const normal = {
    ...values,
    tags: values.tags.toSorted(),
    skipTags: values.skipTags.toSorted(),
    fact: Object.entries(values.fact).sort(),
    puppetArgs: catalogArgs(values.puppetArgs),
  };
  const keys = KEYS.filter((key) => definitionOf(key).shapesCatalog);
  return Object.fromEntries(
    keys.map((key) => [key === 'puppetArgs' ? 'arguments for Puppet' : `--${nameOf(key)}`, normal[key]]),
  );
}

/** The flags and variables that make the catalog differ from what the machine's config file gives. */
export function catalogOverrides(settings: Settings, inFile: Values): Record<string, unknown> {
  const usual = catalogSettings(inFile);
  const changed = Object.entries(catalogSettings(settings)).filter(
    ([name, value]) => !isDeepStrictEqual(value, usual[name]),
  );
  // Alone, an environment only chooses the code. Beside a branch, it gives that code other data.
  const { branch = settings.dir, environment } = settings.asked ?? {};
  const known = [branch, settings.configured?.environment ?? settings.configured?.branch];
  if (branch && environment && !known.includes(environment)) changed.push(['--environment', environment]);
  const { configFile } = defaultPlaces(settings.rootless);
  if (settings.configFile !== configFile && existsSync(configFile)) changed.push(['--config', settings.configFile]);
  // With fewer checks, a broken machine would pass.
  if (inFile.healthCheck.some((check) => !settings.healthCheck.includes(check)))
    changed.push(['--health-check', settings.healthCheck]);
  const facts = Object.entries(process.env).filter(([name]) => /^(facter_.|FACTERLIB$)/i.test(name));
  return Object.fromEntries([...changed, ...facts.sort()]);
}

/** Whether a flag or variable gives other credentials than the config file's. */
export function hasOwnCredentials(settings: Settings, inFile: Values): boolean {
  return keysIn('credentials').some((key) => !isDeepStrictEqual(settings[key], inFile[key]));
}
