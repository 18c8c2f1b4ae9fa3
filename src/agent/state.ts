import { join } from 'node:path';
import { usage } from '../system/failure.js';
import { attempt, ensureDir, listDir, readIfExists, remove, writeAtomic } from '../system/files.js';
import { assertOnlyOurs } from '../system/ownership.js';
import { processInfo } from '../system/process-table.js';

export interface Places {
  stateDir: string;
  runDir: string;
}

/** The layout of the state directory. docs/state.md describes it, and test/fixtures holds one of each version. */
export const STATE_FORMAT = 1;

/** Others may pass through to the status file, but list nothing. */
const PASS_THROUGH = 0o711;

/** Refuses a state directory that must not be used, and touches nothing. */
export function checkState({ stateDir, runDir }: Places): void {
  assertOnlyOurs(stateDir, 'The state directory');
  assertOnlyOurs(runDir, 'The run directory');
  refuseNewerFormat(stateDir);
}

function refuseNewerFormat(stateDir: string): void {
  const format = Number(attempt(() => readIfExists(join(stateDir, 'format'))));
  if (format > STATE_FORMAT) {
    const message = `${stateDir} has format ${format}, from a newer papply. This one knows format ${STATE_FORMAT}.`;
    throw usage(message, 'Upgrade papply, or move that folder away to start afresh.');
  }
}

export function ensureRunDir({ runDir }: Places): string {
  return ensureDir(runDir, PASS_THROUGH);
}

export function ensureState({ stateDir }: Places): string {
  const file = join(ensureDir(stateDir, PASS_THROUGH), 'format');
  if (readIfExists(file) !== `${STATE_FORMAT}\n`) writeAtomic(file, `${STATE_FORMAT}\n`, 0o644);
  return stateDir;
}

/** Removes the half-made files and folders of processes that are gone. */
export function sweepUnfinished({ stateDir, runDir }: Places): void {
  const dirs = ['', 'git', 'releases', 'environments', 'history', 'attempts', 'cache'].map((name) =>
    join(stateDir, name),
  );
  for (const dir of [...dirs, runDir]) {
    for (const name of attempt(() => listDir(dir)) ?? []) {
      const owner = Number(/\.(\d+)\.tmp$/.exec(name)?.[1]);
      const alive = owner !== process.pid && processInfo(owner)?.name === process.title;
      if (owner && !alive) attempt(() => remove(join(dir, name)));
    }
  }
}
