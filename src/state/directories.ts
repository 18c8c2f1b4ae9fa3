import { usage } from '../system/failure.js';
import { ensureDir, readIfExists, tryRead, writeAtomic } from '../system/files/files.js';
import { assertOnlyOurs } from '../system/files/ownership.js';
import type { Paths } from './paths.js';

/** The layout of the state directory. docs/reference/formats.md describes it, and test/fixtures has one of each release. */
const STATE_FORMAT = 1;

/** Others may pass through to the status file, but list nothing. */
const PASS_THROUGH = 0o711;

/** Refuses a state directory that must not be used, and touches nothing. */
export function checkState(paths: Paths): void {
  assertOnlyOurs(paths.stateDir, 'The state directory');
  assertOnlyOurs(paths.runDir, 'The run directory');
  refuseNewerFormat(paths);
}

function refuseNewerFormat({ stateDir, format: file }: Paths): void {
  const format = Number(tryRead(file));
  if (format > STATE_FORMAT) {
    const message = `${stateDir} has format ${format}, from a newer papply. This one knows format ${STATE_FORMAT}.`;
    throw usage(message, 'Upgrade papply, or move that folder away to start afresh.');
  }
}

export function ensureRunDir({ runDir }: Paths): void {
  ensureDir(runDir, PASS_THROUGH);
}

export function ensureSpillDir(paths: Paths): void {
  ensureRunDir(paths);
  ensureDir(paths.spill.dir);
}

export function ensureState({ stateDir, format }: Paths): void {
  ensureDir(stateDir, PASS_THROUGH);
  if (readIfExists(format) !== `${STATE_FORMAT}\n`) writeAtomic(format, `${STATE_FORMAT}\n`, 0o644);
}
