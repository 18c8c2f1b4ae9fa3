import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { everythingIn, MEGABYTE, statIfExists } from '../../../system/files/files.js';
import { sha256 } from '../../../system/hash.js';
import { remembering } from '../../../system/remembering.js';
import { isCleanUtf8 } from '../../../system/text/decode.js';
import type { Pair } from './trees.js';

/** A text, or something that stands for one until it is needed. */
export interface FileContent {
  checksum: string;
  text(): string;
}

/** The files at a path of one side, by their paths below it. A lone file has the path "". */
export type Files = ReadonlyMap<string, FileContent>;
export type ReadFiles = (path: string) => Files;

const MAX_SHOWN_LENGTH = MEGABYTE;

export function textContent(text: string): FileContent {
  return { checksum: sha256(text), text: () => text };
}

export function linkContent(target: string): FileContent {
  return textContent(`(a symlink to ${target})\n`);
}

function fileContent(file: string): FileContent {
  const checksum = sha256(readFileSync(file));
  const text = (): string => {
    const bytes = readFileSync(file);
    const summary = `${bytes.length} bytes, SHA-256 ${checksum.slice(0, 12)}`;
    if (bytes.length > MAX_SHOWN_LENGTH) return `(large, ${summary})\n`;
    return isCleanUtf8(bytes) ? bytes.toString() : `(binary, ${summary})\n`;
  };
  return { checksum, text };
}

function filesAt(path: string): Files {
  const stats = statIfExists(path);
  if (!stats?.isDirectory()) return new Map(stats ? [['', fileContent(path)]] : []);
  const found = new Map<string, FileContent>();
  for (const [name] of everythingIn(path)) {
    const file = join(path, name);
    const entry = lstatSync(file, { throwIfNoEntry: false });
    if (entry?.isSymbolicLink()) found.set(name, linkContent(readlinkSync(file)));
    else if (entry?.isFile()) found.set(name, fileContent(file));
  }
  return found;
}

/** It reads each file once, however many nodes use it, and keeps only the checksum. */
export function fileReader(top: string): ReadFiles {
  return remembering((path: string) => filesAt(resolve(top, path)));
}

export function differingPaths(before: Files, after: Files): string[] {
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort();
  return paths.filter((path) => before.get(path)?.checksum !== after.get(path)?.checksum);
}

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
    const read = (side: 'base' | 'head'): Files => {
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
