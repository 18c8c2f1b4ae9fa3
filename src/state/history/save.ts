import { copyFileSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { time } from '../../contract/fields.js';
import { isEventful, isRealRun, type ReadRecord, startOf } from '../../contract/run-record.js';
import { bestEffort, orUndefined } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { messageOf } from '../../system/failure.js';
import { ensureDir, MEGABYTE, remove, statIfExists, tryRead, writeAtomic } from '../../system/files/files.js';
import { writeJson } from '../../system/text/json.js';
import { secondsSince, timeIn } from '../../system/time/duration.js';
import { settledTime } from '../clock.js';
import { ensureSpillDir, ensureState } from '../directories.js';
import type { Paths } from '../paths.js';
import { entries, entriesIn, type HistoryEntry, type HistoryKind, lastWholeEntry, readRecord } from './store.js';

export const KEEP = { runs: 200, eventfulDays: 30, bytes: 100 * MEGABYTE, attempts: 20 };

function discard({ stem }: HistoryEntry): void {
  for (const extension of ['json', 'log']) remove(`${stem}.${extension}`);
}

function isWorthKeeping(entry: HistoryEntry, now: number): boolean {
  return isEventful(entry) && secondsSince(startOf(entry.id), now) < KEEP.eventfulDays * 86_400;
}

const sizeOf = (file: string): number => orUndefined(() => statIfExists(file)?.size) ?? 0;

function prune(paths: Paths, kind: HistoryKind, emit: Emit): void {
  const all = entries(paths, kind);
  const judged = kind === 'history' ? lastWholeEntry(all) : undefined;
  const settled = settledTime(paths);
  let bytes = 0;
  let cut: HistoryEntry | undefined;
  for (const [index, entry] of all.entries()) {
    const wanted = kind === 'attempts' ? index < KEEP.attempts : index < KEEP.runs || isWorthKeeping(entry, settled);
    if (wanted) bytes += sizeOf(`${entry.stem}.json`) + sizeOf(`${entry.stem}.log`);
    // What has spilled takes memory, so far less of it is kept.
    const room = entry.stem.startsWith(paths.spill.dir) ? KEEP.bytes / 10 : KEEP.bytes;
    if (entry === judged) continue;
    const noRoom = index > 0 && bytes > room;
    if (wanted && noRoom && kind === 'history') cut ??= entry;
    if (!wanted || noRoom) bestEffort('remove old records', emit, () => discard(entry));
  }
  if (cut) bestEffort('note where the history was cut', emit, () => writeAtomic(paths.historyCut, startOf(cut.id)));
}

function save(dir: string, name: string, record: ReadRecord, emit: Emit, logFile?: string): void {
  const stem = join(ensureDir(dir), name);
  writeJson(`${stem}.json`, record);
  if (logFile && existsSync(logFile))
    bestEffort("store the run's log", emit, () => copyFileSync(logFile, `${stem}.log`));
}

/** Stores a record and its log, in the run directory if the state directory cannot take it. */
export function saveRun(paths: Paths, record: ReadRecord, emit: Emit, logFile?: string): void {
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

/** The time of the last run that was dropped early, for want of room. */
export function readCutAt(paths: Paths): string | undefined {
  return time.safeParse(tryRead(paths.historyCut)).data;
}

/**
 * From when on no run is missing, given the times of those that are kept, newest first. Runs that changed or failed are
 * kept for longer than the rest.
 */
export function startOfHistory(
  times: readonly string[],
  cutAt: string | undefined,
  onlyEventful: boolean,
): string | undefined {
  const oldest = times.slice(0, KEEP.runs).at(-1);
  const monthAgo = timeIn(-KEEP.eventfulDays * 86_400);
  const start = onlyEventful && times.length >= KEEP.runs ? [oldest, monthAgo].sort()[0] : oldest;
  return cutAt && start && cutAt > start ? cutAt : start;
}
