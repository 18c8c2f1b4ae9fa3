import { failedWith, isRealRun, type RunRecord } from '../../contract/run-record.js';
import { stopwatch } from '../../system/duration.js';
import type { Emit } from '../../system/events.js';
import { type Io, logLine } from '../../system/events.js';
import { asFailure, type Failure, messageOf } from '../../system/failure.js';
import { remove } from '../../system/files.js';
import { bestEffort } from '../../system/passed-over.js';
import { ensureSpillDir, ensureState } from '../directories.js';
import { remember } from '../memory.js';
import type { Paths } from '../paths.js';
import { openRunLog } from './log.js';
import { readMarker, writeMarker } from './marker.js';
import { entries, records, recoverSpilled, store } from './store.js';

/** A run that is being recorded. */
export interface Recording {
  /** Its events also go into the stored log. */
  io: Io;
  /** Set when the state directory cannot be written. */
  trouble?: Failure;
  /** Adds to what is known of the run, so that a crash leaves that much. Returns the record so far. */
  note(facts: Partial<RunRecord>): RunRecord;
}

function clearMarker(stem: string, emit: Emit): void {
  for (const extension of ['json', 'log'])
    bestEffort('remove the marker of the run', emit, () => remove(`${stem}.${extension}`));
}

function fileCrashedRun(paths: Paths, emit: Emit): void {
  const left = readMarker(paths);
  if (!left) return;
  const filed = entries(paths, 'history', 'attempts').some(({ id }) => id === left.record.id);
  if (!filed) store(paths, left.record, emit, `${left.stem}.log`);
  // Only a real run can turn the status green again, so --if-changed must not skip the next.
  remember(paths, { settled: null, attempted: null }, emit);
  clearMarker(left.stem, emit);
}

function begin(paths: Paths, record: RunRecord, emit: Emit): { stem: string; trouble?: Failure } {
  const [usual, spilled] = [paths.marker, paths.spill.marker];
  try {
    ensureState(paths);
    writeMarker(usual, record);
    bestEffort('move records back to the state directory', emit, () => recoverSpilled(paths, emit));
    return { stem: usual };
  } catch (error) {
    bestEffort('mark the run as started', emit, () => {
      ensureSpillDir(paths);
      writeMarker(spilled, record);
    });
    const message = `Cannot write to the state directory ${paths.stateDir}: ${messageOf(error)}`;
    return { stem: spilled, trouble: asFailure(error, 'release').with({ message }) };
  }
}

/** An outage began with the first of the runs that it has failed in a row. */
function withOutageStart(paths: Paths, record: RunRecord): RunRecord {
  const earlier = record.outageSince && records(entries(paths, 'history'), 1)[0]?.outageSince;
  return earlier ? { ...record, outageSince: earlier } : record;
}

/** Records a run from its start, so that any end of it is seen, `kill -9` included. Needs the lock. */
export async function recorded(
  paths: Paths,
  draft: RunRecord,
  io: Io,
  work: (recording: Recording) => Promise<RunRecord>,
): Promise<RunRecord> {
  const elapsed = stopwatch();
  fileCrashedRun(paths, io.emit);
  const { stem, trouble } = begin(paths, draft, io.emit);
  const log = openRunLog(`${stem}.log`, io.emit);
  let known = draft;
  const result = await work({
    trouble,
    io: {
      ...io,
      emit(kind, text) {
        if (kind !== 'step' && kind !== 'debug') log.add(logLine(kind, text));
        io.emit(kind, text);
      },
    },
    note(facts) {
      known = { ...known, ...facts };
      bestEffort('update the marker of the run', io.emit, () => writeMarker(stem, known));
      return known;
    },
  }).catch((error: unknown) => failedWith(known, asFailure(error, 'apply')));

  const record = withOutageStart(paths, { ...result, seconds: elapsed() });
  if (record.error) log.add(logLine('error', record.error.message));
  log.close();
  store(paths, record, io.emit, isRealRun(record) ? `${stem}.log` : undefined);
  clearMarker(stem, io.emit);
  return record;
}
