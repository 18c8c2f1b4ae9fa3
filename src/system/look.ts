import { listDir, MEGABYTE, readAtMost, statIfExists } from './files.js';
import { orUndefined } from './passed-over.js';

/** The text of an ordinary file, or '' for anything else: other users choose what some of these paths are. */
export function textOf(path: string): string {
  return orUndefined(() => (statIfExists(path)?.isFile() ? readAtMost(path, MEGABYTE)?.toString() : '')) ?? '';
}

/** The names in a folder; none if it is missing or closed. */
export function namesIn(dir: string): string[] {
  return orUndefined(() => listDir(dir)) ?? [];
}
