import { copyFileSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { RunRecord } from '../../contract/run-record.js';
import { failedWith, isRealRun, newRecord, type ReadRecord, runRecord } from '../../contract/run-record.js';
import { secondsSince } from '../../system/duration.js';
import type { Emit } from '../../system/events.js';
import { Failure, messageOf } from '../../system/failure.js';
import { ensureDir, listDir, MEGABYTE, readIfExists, remove, statIfExists } from '../../system/files.js';
import { readJson, writeJson } from '../../system/json.js';
import { bestEffort, orUndefined } from '../../system/passed-over.js';
import { ensureSpillDir, ensureState } from '../directories.js';
import type { Paths } from '../paths.js';

const KEEP = { runs: 200, eventfulDays: 30, bytes: 100 * MEGABYTE, attempts: 20 };

type HistoryKind = 'history' | 'attempts';

/** A stored run: `SERIAL-OUTCOME-ID.json`, with its log beside it. The serial keeps the order when the clock jumps. */
export interface Entry {
  serial: number;
  outcome: string;
  id: string;
  /** The path without its extension. */
  stem: string;
}

function entriesIn(dir: string): Entry[] {
  return (orUndefined(() => listDir(dir)) ?? []).flatMap((name) => {
    const [, serial, outcome = '', id = ''] = /^(\d+)-(.+)-(\d{8}T.+)\.json$/.exec(name) ?? [];
    return serial ? [{ serial: Number(serial), outcome, id, stem: join(dir, basename(name, '.json')) }] : [];
  });
}

/** Newest first. */
export function entries(paths: Paths, ...kinds: HistoryKind[]): Entry[] {
  const dirs = kinds.flatMap((kind) => [paths[kind], paths.spill[kind]]);
  return dirs.flatMap(entriesIn).sort((a, b) => b.serial - a.serial);
}

/** The time in a run's id. */
function startOf(id: string): string {
  return id.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ).*/, '$1-$2-$3:$4:$5');
}

export function readIntact({ stem }: Entry): ReadRecord | undefined {
  return readJson(`${stem}.json`, runRecord);
}

/** A run whose record cannot be read may have gone any way, so it counts as failed. */
export function damagedRecord(file: string, id: string): RunRecord {
  const message = `The record ${file} is damaged, so how that run went is not known.`;
  const failure = new Failure('apply', message, { hint: 'The next run will tell.' });
  return { ...failedWith(newRecord(), failure), id, startedAt: startOf(id) };
}

export function readRecord(entry: Entry): ReadRecord {
  return readIntact(entry) ?? damagedRecord(`${entry.stem}.json`, entry.id);
}

export function entryOf(paths: Paths, id: string): Entry | undefined {
  return entries(paths, 'history', 'attempts').find((entry) => entry.id === id);
}

export function records(list: readonly Entry[], limit?: number): ReadRecord[] {
  return list.slice(0, limit).map(readRecord);
}

export function readLog({ stem }: Pick<Entry, 'stem'>): string {
  return orUndefined(() => readIfExists(`${stem}.log`)) ?? '';
}

/** The newest of these runs that was no trial. The machine is judged by it. */
export function lastWholeEntry(history: readonly Entry[]): Entry | undefined {
  return history.find((entry) => {
    const { trial, noop, configFile } = readRecord(entry);
    // 1.0.0, which noted no config file, did not mark its trials either.
    return !trial && !(noop && configFile === undefined);
  });
}

export function lastWholeRun(paths: Paths): ReadRecord | undefined {
  const entry = lastWholeEntry(entries(paths, 'history'));
  return entry && readRecord(entry);
}

function discard({ stem }: Entry): void {
  for (const extension of ['json', 'log']) remove(`${stem}.${extension}`);
}

function isWorthKeeping({ outcome, id }: Entry): boolean {
  return (
    (outcome === 'changed' || outcome === 'failed') && Math.abs(secondsSince(startOf(id))) < KEEP.eventfulDays * 86_400
  );
}

function prune(paths: Paths, kind: HistoryKind, emit: Emit): void {
  const all = entries(paths, kind);
  const judged = kind === 'history' ? lastWholeEntry(all) : undefined;
  let bytes = 0;
  for (const [index, entry] of all.entries()) {
    const wanted = kind === 'attempts' ? index < KEEP.attempts : index < KEEP.runs || isWorthKeeping(entry);
    if (wanted)
      bytes += ['json', 'log'].reduce(
        (sum, type) => sum + (orUndefined(() => statIfExists(`${entry.stem}.${type}`)?.size) ?? 0),
        0,
      );
    // What has spilled takes memory, so far less of it is kept.
    const room = entry.stem.startsWith(paths.spill.dir) ? KEEP.bytes / 10 : KEEP.bytes;
    if (entry === judged) continue;
    if (!wanted || (index > 0 && bytes > room)) bestEffort('remove old records', emit, () => discard(entry));
  }
}

function save(dir: string, name: string, record: ReadRecord, emit: Emit, logFile?: string): void {
  const stem = join(ensureDir(dir), name);
  writeJson(`${stem}.json`, record);
  if (logFile && existsSync(logFile))
    bestEffort("store the run's log", emit, () => copyFileSync(logFile, `${stem}.log`));
}

/** Stores a record and its log, in the run directory if the state directory cannot take it. */
export function store(paths: Paths, record: ReadRecord, emit: Emit, logFile?: string): void {
  const kind = isRealRun(record) ? 'history' : 'attempts';
  const serial = (entries(paths, 'history', 'attempts')[0]?.serial ?? 0) + 1;
  const name = `${String(serial).padStart(8, '0')}-${record.outcome}-${record.id}`;
  try {
    ensureState(paths);
    save(paths[kind], name, record, emit, logFile);
  } catch (error) {
    emit('warning', `The run's record waits in the run directory, where a reboot would lose it: ${messageOf(error)}`);
    bestEffort("store the run's record", emit, () => {
      ensureSpillDir(paths);
      save(paths.spill[kind], name, record, emit, logFile);
    });
  }
  prune(paths, kind, emit);
}

/** Moves the records that had to wait in the run directory to where they belong. */
export function recoverSpilled(paths: Paths, emit: Emit): void {
  for (const entry of entriesIn(paths.spill.history)) {
    save(paths.history, basename(entry.stem), readRecord(entry), emit, `${entry.stem}.log`);
    discard(entry);
  }
}
