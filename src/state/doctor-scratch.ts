import { lstatSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Emit } from '../system/events.js';
import { listDir, remove } from '../system/files.js';
import { bestEffort, orUndefined } from '../system/passed-over.js';
import { isPapply } from '../system/process-table.js';

const PREFIX = 'papply-doctor-';
/** A checkout can be too large for a /tmp that is in memory. */
const ON_DISK = '/var/tmp';

/** A private folder in which doctor tries out a run. */
export function makeDoctorScratch(): string {
  const inside = (parent: string): string => mkdtempSync(join(parent, `${PREFIX}${process.pid}-`));
  return (process.env.TMPDIR ? undefined : orUndefined(() => inside(ON_DISK))) ?? inside(tmpdir());
}

/** Removes those of this user's doctors that were killed. */
export function sweepDoctorScratch(emit: Emit): void {
  for (const parent of new Set([ON_DISK, tmpdir()])) {
    for (const name of orUndefined(() => listDir(parent)) ?? []) {
      if (!name.startsWith(PREFIX) || isPapply(Number.parseInt(name.slice(PREFIX.length), 10))) continue;
      const dir = join(parent, name);
      if (orUndefined(() => lstatSync(dir).uid === process.getuid?.()))
        bestEffort('clear up after a killed doctor', emit, () => remove(dir));
    }
  }
}
