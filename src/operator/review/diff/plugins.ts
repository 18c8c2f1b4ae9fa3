import { join } from 'node:path';
import { differingPaths, type ReadFiles } from './files.js';
import type { Pair } from './trees.js';

/** Code that runs on the machine, before or after the compile. */
const FOLDERS = {
  facts: ['lib/facter', 'facts.d'],
  types: ['lib/puppet/type'],
  providers: ['lib/puppet/provider'],
  libraries: ['lib/puppet_x', 'lib/puppet/util', 'lib/puppet/feature', 'lib/augeas'],
};

/** The files of one kind that differ, in their modules. */
export type PluginChanges = Partial<Record<keyof typeof FOLDERS, string[]>>;

/** `modules` gives each side's module folders by name. */
export function changedPlugins(modules: Pair<Record<string, string>>, files: Pair<ReadFiles>): PluginChanges {
  const names = [...new Set([...Object.keys(modules.base), ...Object.keys(modules.head)])].sort();
  const changedIn = (name: string, folder: string): string[] => {
    const read = (side: 'base' | 'head'): ReturnType<ReadFiles> => {
      const dir = modules[side][name];
      return dir === undefined ? new Map() : files[side](join(dir, folder));
    };
    return differingPaths(read('base'), read('head')).map((path) => join(name, folder, path));
  };
  const kinds = Object.entries(FOLDERS).map(
    ([kind, folders]) => [kind, names.flatMap((name) => folders.flatMap((folder) => changedIn(name, folder)))] as const,
  );
  return Object.fromEntries(kinds.filter(([, changed]) => changed.length > 0));
}
