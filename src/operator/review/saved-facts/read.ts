import { readdirSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { NodeDescription } from '../../../contract/node.js';
import { usage } from '../../../system/failure.js';
import { statIfExists } from '../../../system/files/files.js';
import { groupBy } from '../../../system/group-by.js';
import { HOW_TO_SAVE, readDocument, STDIN, unreadable } from './document.js';
import { nodesIn } from './formats.js';

/** A node to compile for. Its facts are read when they are needed, so that memory does not grow with the fleet. */
export interface SavedNode {
  /** Its certname, and its file too if other facts have that certname, as all of FacterDB's do. */
  name: string;
  environment: string | null;
  classified: boolean;
  read(): NodeDescription;
}

const EXTENSION = /\.(json|ya?ml|facts)$/i;

function filesAt(path: string): string[] {
  try {
    if (path === STDIN || !statSync(path).isDirectory()) return [path];
    return readdirSync(path, { withFileTypes: true })
      .filter((entry) => EXTENSION.test(entry.name) && !entry.name.startsWith('.') && !entry.isDirectory())
      .map(({ name }) => join(path, name))
      .sort();
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The files that `--facts` names, each once: those given, and the files of facts directly in each folder. */
export function findNodeFiles(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    const found = filesAt(path);
    if (found.length === 0) throw usage(`The folder ${path} has no .json, .yaml, .yml or .facts file.`, HOW_TO_SAVE);
    return found;
  });
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

function isPipe(path: string): boolean {
  return path === STDIN || /^\/dev\/(stdin$|fd\/)/.test(path) || !statIfExists(path)?.isFile();
}

function readNodes(path: string): NodeDescription[] {
  const file = path === STDIN ? 'The standard input' : path;
  const name = isPipe(path) ? undefined : basename(path).replace(/\.(json|ya?ml|facts|txt)$/i, '');
  return nodesIn(readDocument(path, file), { file, name });
}

function nodesAt(file: string): (SavedNode & { file: string })[] {
  const nodes = readNodes(file);
  // A pipe can be read only once, and a file of many nodes would be parsed again for each.
  const kept = isPipe(file) || nodes.length > 1 ? nodes : [];
  return nodes.map(({ certname, environment, classifier }, index) => {
    const read = (): NodeDescription => kept[index] ?? (readNodes(file)[0] as NodeDescription);
    return { file, name: certname, environment, classified: classifier !== null, read };
  });
}

/** Reads every file, so that a bad one is found before the long work. */
export function savedNodes(paths: readonly string[]): SavedNode[] {
  return groupBy(findNodeFiles(paths).flatMap(nodesAt), ({ name }) => name).flatMap((alike) =>
    alike.map(({ file, ...node }) => (alike.length > 1 ? { ...node, name: `${node.name} (${file})` } : node)),
  );
}
