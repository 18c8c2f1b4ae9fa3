import * as z from 'zod/mini';
import { type ReadRecord, runRecord } from '../../contract/run-record.js';
import { readJson, writeJson } from '../../system/json.js';
import { isRunning, processId } from '../../system/process-table.js';
import { processIdSchema } from '../lock/holder.js';
import type { Paths } from '../paths.js';

/** Written when a run starts, and removed when it ends. If its process is gone, `record` is how that run went. */
export const marker = z.object({ process: processIdSchema, record: runRecord });
export type Marker = z.infer<typeof marker>;

export function writeMarker(stem: string, record: ReadRecord): void {
  const error = {
    stage: record.wantedCommit ? 'apply' : 'fetch',
    message: 'papply was killed, or the machine went down, before this run ended.',
    hint: 'The next run clears up after it.',
  } as const;
  writeJson(`${stem}.json`, { process: processId(process.pid), record: { ...record, error } } satisfies Marker);
}

export function readMarker(paths: Paths): (Marker & { stem: string }) | undefined {
  const found = [paths.marker, paths.spill.marker].flatMap((stem) => {
    const content = readJson(`${stem}.json`, marker);
    return content ? [{ ...content, stem }] : [];
  });
  return found.at(-1);
}

/** The record of a run that was killed and that no later run has filed yet. */
export function crashedRun(found: Marker | null | undefined): ReadRecord | undefined {
  return found && !isRunning(found.process) ? found.record : undefined;
}
