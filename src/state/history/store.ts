import { basename, join } from 'node:path';
import type { ReadRecord, RunRecord } from '../../contract/run-record.js';
import { failedWith, newRecord, runRecord, startOf } from '../../contract/run-record.js';
import { isWholeRun } from '../../rules/run-scope.js';
import { Failure } from '../../system/failure.js';
import { namesIn, tryRead } from '../../system/files/files.js';
import { tryReadJson } from '../../system/text/json.js';
import type { Paths } from '../paths.js';

/** Attempts are the runs that were skipped, busy or disabled. */
export type HistoryKind = 'history' | 'attempts';

/** A stored run: `SERIAL-OUTCOME-ID.json`, with its log beside it. The serial keeps the order when the clock jumps. */
export interface HistoryEntry {
  serial: number;
  outcome: string;
  id: string;
  /** The path without its extension. */
  stem: string;
}

export function entriesIn(dir: string): HistoryEntry[] {
  return namesIn(dir).flatMap((name) => {
    const [, serial, outcome = '', id = ''] = /^(\d+)-(.+)-(\d{8}T.+)\.json$/.exec(name) ?? [];
    return serial ? [{ serial: Number(serial), outcome, id, stem: join(dir, basename(name, '.json')) }] : [];
  });
}

/** Newest first. */
export function entries(paths: Paths, ...kinds: HistoryKind[]): HistoryEntry[] {
  const dirs = kinds.flatMap((kind) => [paths[kind], paths.spill[kind]]);
  return dirs.flatMap(entriesIn).sort((a, b) => b.serial - a.serial);
}

export function readIntact({ stem }: HistoryEntry): ReadRecord | undefined {
  return tryReadJson(`${stem}.json`, runRecord);
}

/** A run whose record cannot be read may have gone any way, so it counts as failed. */
export function damagedRecord(file: string, id: string): RunRecord {
  const message = `The record ${file} is damaged, so how that run went is not known.`;
  const failure = new Failure('apply', message, { hint: 'The next run will tell.' });
  return { ...failedWith(newRecord(), failure), id, startedAt: startOf(id) };
}

export function readRecord(entry: HistoryEntry): ReadRecord {
  return readIntact(entry) ?? damagedRecord(`${entry.stem}.json`, entry.id);
}

export function entryOf(paths: Paths, id: string): HistoryEntry | undefined {
  return entries(paths, 'history', 'attempts').find((entry) => entry.id === id);
}

export function records(list: readonly HistoryEntry[], limit?: number): ReadRecord[] {
  return list.slice(0, limit).map(readRecord);
}

export function readLog({ stem }: Pick<HistoryEntry, 'stem'>): string {
  return tryRead(`${stem}.log`) ?? '';
}

/** It reads no further than the first that is wanted. */
export function newestRun(list: readonly HistoryEntry[], wanted: (run: ReadRecord) => unknown): ReadRecord | undefined {
  for (const entry of list) {
    const run = readRecord(entry);
    if (wanted(run)) return run;
  }
  return undefined;
}

/** The newest of these runs that was no trial. The machine is judged by it. */
export function lastWholeEntry(history: readonly HistoryEntry[]): HistoryEntry | undefined {
  return history.find((entry) => isWholeRun(readRecord(entry)));
}

export function lastWholeRun(paths: Paths, counts: (run: ReadRecord) => boolean = () => true): ReadRecord | undefined {
  return newestRun(entries(paths, 'history'), (run) => isWholeRun(run) && counts(run));
}
