import { lstatSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bestEffort, orUndefined } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { listDir, remove } from '../system/files/files.js';
import { isPapply } from '../system/process/table.js';

const PREFIX = 'papply-scratch-';
const OWNER = /^papply-scratch-(\d+)/;
/** A checkout can be too large for a /tmp that is in memory. */
const ON_DISK = '/var/tmp';

/** A private folder for a command that takes no lock, and must leave the state alone. */
function makeScratch(): string {
  const inside = (parent: string): string => mkdtempSync(join(parent, `${PREFIX}${process.pid}-`));
  return (process.env.TMPDIR ? undefined : orUndefined(() => inside(ON_DISK))) ?? inside(tmpdir());
}

/** Removes those of this user's commands that were killed. */
export function sweepScratch(emit: Emit): void {
  for (const parent of new Set([ON_DISK, tmpdir()])) {
    for (const name of orUndefined(() => listDir(parent)) ?? []) {
      const pid = OWNER.exec(name)?.[1];
      if (!pid || isPapply(Number(pid))) continue;
      const dir = join(parent, name);
      if (orUndefined(() => lstatSync(dir).uid === process.getuid?.()))
        bestEffort('clear up after a killed command', emit, () => remove(dir));
    }
  }
}

/** Gives `work` such a folder, by its real path. */
export async function withScratch<T>(emit: Emit, work: (dir: string) => Promise<T>): Promise<T> {
  sweepScratch(emit);
  const dir = realpathSync(makeScratch());
  try {
    return await work(dir);
  } finally {
    remove(dir);
  }
}
