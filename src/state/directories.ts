import { join } from 'node:path';
import { usage } from '../system/failure.js';
import { attempt, ensureDir, readIfExists, writeAtomic } from '../system/files.js';
import { assertOnlyOurs } from '../system/ownership.js';
import type { Places } from './paths.js';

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
