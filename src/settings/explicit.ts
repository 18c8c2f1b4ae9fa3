import type { Layer } from './layer.js';
import { defaultPlaces } from './places.js';
import { merge, type Resolved } from './resolve.js';
import { KEYS, type Values } from './schema.js';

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
