import * as z from 'zod/mini';
import { readJson, writeJson } from '../../system/json.js';
import { ensureSpillDir } from '../directories.js';
import type { Paths } from '../paths.js';

/**
 * How to put an environment's link back; `target` is null if there was none. Puppet removes this note as it begins to
 * apply, so one that is still there shows that the release never touched the machine.
 */
const undoNote = z.object({ release: z.string(), link: z.string(), target: z.nullable(z.string()) });
export type Undo = z.infer<typeof undoNote>;

export function readUndo(paths: Paths): Undo | undefined {
  return readJson(paths.undo, undoNote);
}

export function writeUndo(paths: Paths, undo: Undo): void {
  ensureSpillDir(paths);
  writeJson(paths.undo, undo);
}
