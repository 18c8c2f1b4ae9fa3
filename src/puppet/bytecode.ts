import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import type { Paths } from '../state/paths.js';
import { ensureDir, listDir, MEGABYTE, remove } from '../system/files/files.js';
import { assertOnlyOurs } from '../system/files/ownership.js';

/** With less free, the room is left to releases and records. */
const MIN_FREE_MB = 50;

/** The folder for the bytecode of the Puppet and Ruby that have this `key`. Those of earlier ones go, which bounds it. */
export function bytecodeDir(key: string, paths: Pick<Paths, 'cache' | 'bytecode'>): string | undefined {
  const dir = join(paths.bytecode, key);
  assertOnlyOurs(dir, 'The cache');
  for (const each of [paths.cache, paths.bytecode]) ensureDir(each);
  const { bsize, bavail } = statfsSync(paths.bytecode);
  const hasRoom = bsize * bavail >= MIN_FREE_MB * MEGABYTE;
  for (const name of listDir(paths.bytecode)) if (name !== key || !hasRoom) remove(join(paths.bytecode, name));
  return hasRoom ? ensureDir(dir) : undefined;
}
