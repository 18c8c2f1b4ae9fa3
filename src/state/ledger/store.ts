import * as z from 'zod/mini';
import { folderFacts } from '../../contract/folder.js';
import { rejection } from '../../contract/hold.js';
import { bestEffort, orUndefined } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { readIfExists, remove } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { jsonText, parseJson, readJson, writeJson } from '../../system/text/json.js';
import { ensureSpillDir } from '../directories.js';
import { runInProgress } from '../lock/holder.js';
import type { Paths } from '../paths.js';
import { applyEvent } from './ledger.js';
import { migrateFirstFormat, releasesOnDisk, replayHistory } from './replay.js';
import type { Ledger, LedgerEvent } from './shape.js';
import { readUndo } from './undo.js';

const releaseRef = z.object({
  id: z.string(),
  url: z.string(),
  branch: z.string(),
  environment: z.string(),
  commit: z.string(),
  tag: z.optional(z.string()),
  folder: z.optional(folderFacts),
});

const chosenRelease = z.extend(releaseRef, {
  from: z._default(z.nullable(z.string()), null),
  offBranch: z.optional(z.boolean()),
  /** 1.1.0's name for that. */
  detour: z.optional(z.boolean()),
  tried: z.optional(z.boolean()),
  baseline: z.optional(
    z.object({ failing: z.array(z.string()), missing: z.array(z.string()), reachable: z.boolean() }),
  ),
});

/** applied.json. 1.0.0 wrote only the first five keys, with `unfinished` in place of `inFlight`. */
const ledgerFile = z.object({
  applied: z.array(
    z.extend(chosenRelease, {
      serial: z._default(z.number(), 0),
      good: z._default(z.boolean(), true),
      undone: z._default(z.boolean(), false),
    }),
  ),
  unfinished: z.nullish(z.string()),
  classifier: z.nullable(releaseRef),
  settled: z.nullable(z.string()),
  attempted: z.nullable(z.string()),
  inFlight: z.optional(z.nullable(chosenRelease)),
  trial: z._default(z.nullable(chosenRelease), null),
  rejected: z._default(z.array(rejection), () => []),
  usual: z._default(z.nullable(z.object({ url: z.string(), branch: z.string(), isHead: z.boolean() })), null),
  fetched: z._default(z.nullable(releaseRef), null),
  spared: z._default(z.array(z.string()), () => []),
});
type LedgerFile = z.infer<typeof ledgerFile>;

/** A ledger that could not be written. It counts only while the file that it was to replace is unchanged. */
const spilledFile = z.object({ replaces: z.string(), ledger: ledgerFile });

interface LoadedLedger {
  ledger: Ledger;
  /** The text of applied.json. */
  text?: string;
  damaged: boolean;
}

function toFile({ lastGoodKey, lastAttemptKey, ...rest }: Ledger): LedgerFile {
  return { ...rest, settled: lastGoodKey, attempted: lastAttemptKey };
}

function withOffBranch<T extends { detour?: boolean; offBranch?: boolean }>(release: T): T {
  return { ...release, offBranch: release.offBranch ?? release.detour, detour: undefined };
}

function fromFile({ unfinished, settled, attempted, inFlight, ...rest }: LedgerFile, paths: Paths): Ledger {
  const releases = { applied: rest.applied.map(withOffBranch), inFlight: inFlight ? withOffBranch(inFlight) : null };
  const ledger = { ...rest, ...releases, lastGoodKey: settled, lastAttemptKey: attempted };
  return inFlight === undefined ? migrateFirstFormat(ledger, unfinished ?? null, paths) : ledger;
}

function load(paths: Paths): LoadedLedger {
  const text = orUndefined(() => readIfExists(paths.ledger));
  const spilled = readJson(paths.spill.ledger, spilledFile);
  const file = spilled?.replaces === keyOf(text) ? spilled.ledger : parseJson(text, ledgerFile);
  if (file) return { ledger: fromFile(file, paths), text, damaged: false };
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
  if (damaged) emit('warning', `${paths.ledger} was lost or damaged, so it is made again from the history.`);
  const file = toFile(applyEvent(ledger, event));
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
