import { basename, dirname, join } from 'node:path';
import { orUndefined } from '../best-effort.js';
import { isPapply } from '../process/table.js';
import { namesIn, remove, writeAtomic } from './files.js';

/** The half-made files and folders in `dir` whose processes are gone. With `of`, only those of that file. */
export function abandonedIn(dir: string, of?: string): string[] {
  const isAbandoned = (name: string): boolean => {
    const [, file, pid] = /^(.*)\.(\d+)\.tmp$/.exec(name) ?? [];
    if (!pid || (of && file !== of)) return false;
    return Number(pid) === process.pid || !isPapply(Number(pid));
  };
  return namesIn(dir)
    .filter(isAbandoned)
    .map((name) => join(dir, name));
}

/** Removes what killed tries to write `path` have left beside it. What cannot be removed stays for a later try. */
export function sweepBeside(path: string): void {
  for (const each of abandonedIn(dirname(path), basename(path))) orUndefined(() => remove(each));
}

/** `writeAtomic` for a folder that no run sweeps, such as /etc/papply. It first removes what a killed try left. */
export function writeAndSweep(path: string, content: string | Uint8Array, mode?: number): void {
  sweepBeside(path);
  writeAtomic(path, content, mode);
}
