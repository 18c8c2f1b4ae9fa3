import * as z from 'zod/mini';
import type { Emit } from '../../system/events.js';
import { remove } from '../../system/files.js';
import { readJson, writeJson } from '../../system/json.js';
import { bestEffort } from '../../system/passed-over.js';
import { ensureSpillDir } from '../directories.js';
import type { Paths } from '../paths.js';

/**
 * How to put an environment's link back; `target` is null if there was none. Puppet removes this note as it begins to
 * apply, so one that is still there shows that the release never touched the machine.
 */
const undoNote = z.object({ release: z.string(), link: z.string(), target: z.nullable(z.string()) });
export type Undo = z.infer<typeof undoNote>;

export function readUndo(paths: Paths): Undo | undefined {
  return readJson(paths.spill.undo, undoNote) ?? readJson(paths.undo, undoNote);
}

/** Returns the file that holds it. */
export function writeUndo(paths: Paths, undo: Undo, emit: Emit): string {
  if (bestEffort(`write ${paths.undo}`, emit, () => writeJson(paths.undo, undo))) return paths.undo;
  ensureSpillDir(paths);
  writeJson(paths.spill.undo, undo);
  return paths.spill.undo;
}

export function removeUndo(paths: Paths, emit: Emit): void {
  for (const file of [paths.undo, paths.spill.undo]) bestEffort(`remove ${file}`, emit, () => remove(file));
}
