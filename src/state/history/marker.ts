import * as z from 'zod/mini';
import { type ReadRecord, runId, runRecord } from '../../contract/run-record.js';
import { orUndefined } from '../../system/best-effort.js';
import { statIfExists, tryRead } from '../../system/files/files.js';
import { isRunning, processId } from '../../system/process/table.js';
import { parseJson, writeJson } from '../../system/text/json.js';
import { readUndo } from '../ledger/undo.js';
import { processIdSchema } from '../lock/holder.js';
import type { Paths } from '../paths.js';
import { damagedRecord, entryOf } from './store.js';

/** Written when a run starts, and removed when it ends. If its process is gone, `record` is how that run went. */
export const marker = z.object({ process: processIdSchema, record: runRecord });
export type Marker = z.infer<typeof marker>;

/** How a run went, if it gets no further than this. */
export function asKilled(record: ReadRecord): ReadRecord {
  const error = {
    stage: record.wantedCommit || record.snapshot ? 'apply' : 'fetch',
    message: 'papply was killed, or the machine went down, before this run ended.',
    hint: 'The next run clears up after it.',
  } as const;
  return { ...record, error };
}

export function writeMarker(stem: string, record: ReadRecord): void {
  writeJson(`${stem}.json`, { process: processId(process.pid), record: asKilled(record) } satisfies Marker);
}

function markerAt(stem: string, paths: Paths): Marker | undefined {
  const file = `${stem}.json`;
  const stats = orUndefined(() => statIfExists(file));
  const text = stats && tryRead(file);
  if (!stats || text === undefined) return undefined;
  const found = parseJson(text, marker);
  if (!found) return { process: { pid: 0, started: '' }, record: damagedRecord(file, runId(stats.mtime, '0000')) };
  return { ...found, record: { ...found.record, ...readUndo(paths)?.before } };
}

export function readMarker(paths: Paths): (Marker & { stem: string }) | undefined {
  for (const stem of [paths.spill.marker, paths.marker]) {
    const found = markerAt(stem, paths);
    if (found) return { ...found, stem };
  }
  return undefined;
}

/** The record of a run that was killed and that no later run has filed yet. */
export function unsavedKilledRun(paths: Paths): ReadRecord | undefined {
  const killed = crashedRun(readMarker(paths));
  return killed && !entryOf(paths, killed.id) ? killed : undefined;
}

/** The record in a marker whose process is gone. */
export function crashedRun(found: Marker | null | undefined): ReadRecord | undefined {
  return found && !isRunning(found.process) ? found.record : undefined;
}
