import * as z from 'zod/mini';
import { bestEffort } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { remove, tryRead } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { jsonText, parseJson, readJson, writeJson } from '../../system/text/json.js';
import { ensureSpillDir } from '../directories.js';
import { runInProgress } from '../lock/holder.js';
import type { Paths } from '../paths.js';
import { applyEvent } from './ledger.js';
import { migrateFirstFormat, releasesOnDisk, replayHistory, withRejectedChanges } from './replay.js';
import { type Ledger, type LedgerEvent, ledgerFile } from './shape.js';
import { readUndo } from './undo.js';

/** A ledger that could not be written. It counts only while the file that it was to replace is unchanged. */
const spilledFile = z.object({ replaces: z.string(), ledger: z.unknown() });

interface LoadedLedger {
  ledger: Ledger;
  /** The text of applied.json. */
  text?: string;
  damaged: boolean;
}

/** 1.0.0 had `unfinished` in place of `inFlight`. */
const firstFormat = z.object({ unfinished: z.nullable(z.string()), inFlight: z.optional(z.undefined()) });

/** Reads the ledger of any release. */
function parseLedger(text: string | undefined, paths: Paths): Ledger | undefined {
  // 1.1.0 had another name for that key. Inside a JSON string, the quotes would be escaped.
  const ledger = parseJson(text?.replaceAll('"detour":', '"offBranch":'), ledgerFile);
  const first = parseJson(text, firstFormat);
  return ledger && withRejectedChanges(first ? migrateFirstFormat(ledger, first.unfinished, paths) : ledger);
}

function load(paths: Paths): LoadedLedger {
  const text = tryRead(paths.ledger);
  const spilled = readJson(paths.spill.ledger, spilledFile);
  const waiting = spilled?.replaces === keyOf(text) ? parseLedger(JSON.stringify(spilled.ledger), paths) : undefined;
  const stored = waiting ?? parseLedger(text, paths);
  if (stored) return { ledger: stored, text, damaged: false };
  const ledger = replayHistory(paths);
  if (text === undefined && ledger.applied.length === 0) return { ledger, damaged: false };
  return { ledger: { ...ledger, spared: releasesOnDisk(paths).map(({ id }) => id) }, text, damaged: true };
}

/** It takes no lock. A ledger that is lost or damaged is made again from the history. */
export function readLedger(paths: Paths): Ledger {
  const { ledger } = load(paths);
  // The next holder of the lock will enter this.
  const neverBegan = ledger.inFlight && readUndo(paths)?.release === ledger.inFlight.id && !runInProgress(paths);
  return neverBegan ? applyEvent(ledger, { kind: 'ended', result: null }) : ledger;
}

/** Enters an event, and says whether that would outlast a reboot. Only the holder of the lock may. */
export function updateLedger(paths: Paths, event: LedgerEvent, emit: Emit): boolean {
  const { ledger, text, damaged } = load(paths);
  if (damaged) emit('warning', `${paths.ledger} was lost or damaged, so it is rebuilt from the history.`);
  const file = applyEvent(ledger, event);
  const stored = bestEffort('note in the state directory what was applied', emit, () => {
    if (jsonText(file) !== text) writeJson(paths.ledger, file);
  });
  bestEffort('note in the run directory what was applied', emit, () => {
    if (stored) return remove(paths.spill.ledger);
    ensureSpillDir(paths);
    writeJson(paths.spill.ledger, { replaces: keyOf(text), ledger: file });
  });
  return stored;
}
