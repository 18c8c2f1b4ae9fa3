import { isUtf8 } from 'node:buffer';
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { MEGABYTE, statIfExists, walk } from '../../../system/files/files.js';
import { sha256 } from '../../../system/hash.js';

/** A text, or something that stands for one until it is needed. */
export interface Content {
  checksum: string;
  text(): string;
}

/** The files at a path of one side, by their paths below it. A lone file has the path "". */
export type ReadFiles = (path: string) => ReadonlyMap<string, Content>;

const MAX_SHOWN_LENGTH = MEGABYTE;

export function textContent(text: string): Content {
  return { checksum: sha256(text), text: () => text };
}

function fileContent(file: string): Content {
  const checksum = sha256(readFileSync(file));
  const text = (): string => {
    const bytes = readFileSync(file);
    const summary = `${bytes.length} bytes, SHA-256 ${checksum.slice(0, 12)}`;
    if (bytes.length > MAX_SHOWN_LENGTH) return `(large, ${summary})\n`;
    return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : `(binary, ${summary})\n`;
  };
  return { checksum, text };
}

function filesAt(path: string): Map<string, Content> {
  const stats = statIfExists(path);
  if (!stats?.isDirectory()) return new Map(stats ? [['', fileContent(path)]] : []);
  const found = new Map<string, Content>();
  walk(path, (name) => {
    const file = join(path, name);
    const entry = lstatSync(file, { throwIfNoEntry: false });
    if (entry?.isSymbolicLink()) found.set(name, textContent(`(a symlink to ${readlinkSync(file)})\n`));
    else if (entry?.isFile()) found.set(name, fileContent(file));
  });
  return found;
}

/** It reads each file once, however many nodes use it, and keeps only the checksum. */
export function fileReader(top: string): ReadFiles {
  const known = new Map<string, Map<string, Content>>();
  return (path) => {
    const files = known.get(path) ?? filesAt(resolve(top, path));
    known.set(path, files);
    return files;
  };
}

export function differingPaths(before: ReadonlyMap<string, Content>, after: ReadonlyMap<string, Content>): string[] {
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort();
  return paths.filter((path) => before.get(path)?.checksum !== after.get(path)?.checksum);
}
