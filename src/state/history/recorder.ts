import { failedWith, isRealRun, type RunRecord } from '../../contract/run-record.js';
import { bestEffort } from '../../system/best-effort.js';
import { type Emit, type Io, logLine } from '../../system/events.js';
import { asFailure, type Failure, messageOf } from '../../system/failure.js';
import { remove } from '../../system/files/files.js';
import { stopwatch } from '../../system/time/duration.js';
import { uptimeNow } from '../../system/time/uptime.js';
import { ensureSpillDir, ensureState } from '../directories.js';
import { keepEvidence } from '../evidence.js';
import type { Paths } from '../paths.js';
import { type LockFiles, publishStatus } from '../status.js';
import { openRunLog } from './log.js';
import { readMarker, writeMarker } from './marker.js';
import { recoverSpilled, saveRun } from './save.js';
import { entryOf, lastWholeRun } from './store.js';

/** A run that is being recorded. */
export interface Recording {
  /** Its events also go into the stored log. */
  io: Io;
  /** Set when the state directory cannot be written. */
  stateFailure?: Failure;
  /** The record so far. */
  soFar(): RunRecord;
  /** Adds to that, so that a crash leaves as much. */
  update(facts: Partial<RunRecord>): void;
}

/** While a run's record waits in memory, its marker is the only trace of it that a reboot would leave. */
function clearMarker(paths: Paths, stem: string, id: string, emit: Emit): void {
  if (stem === paths.marker && entryOf(paths, id)?.stem.startsWith(paths.spill.history)) return;
  for (const extension of ['json', 'log']) {
    bestEffort('remove the marker of the run', emit, () => remove(`${stem}.${extension}`));
  }
}

/** Moves the marker of a killed run into the history, and says whether there was one. It needs the lock. */
export function saveKilledRun(paths: Paths, emit: Emit): boolean {
  const left = readMarker(paths);
  if (!left) return false;
  const unfiled = !entryOf(paths, left.record.id);
  if (unfiled) saveRun(paths, left.record, emit, `${left.stem}.log`);
  clearMarker(paths, left.stem, left.record.id, emit);
  return unfiled;
}

function begin(paths: Paths, draft: RunRecord, emit: Emit): { stem: string; stateFailure?: Failure } {
  const [usual, spilled] = [paths.marker, paths.spill.marker];
  try {
    ensureState(paths);
    writeMarker(usual, draft);
    bestEffort('move records back to the state directory', emit, () => recoverSpilled(paths, emit));
    return { stem: usual };
  } catch (error) {
    bestEffort('mark the run as started', emit, () => {
      ensureSpillDir(paths);
      writeMarker(spilled, draft);
    });
    const message = `Cannot write to the state directory ${paths.stateDir}: ${messageOf(error)}`;
    return { stem: spilled, stateFailure: asFailure(error, 'release').with({ message }) };
  }
}

/** An outage began with the first of the runs that it has failed in a row. */
function withOutageStart(paths: Paths, run: RunRecord): RunRecord {
  const earlier = run.outageSince && lastWholeRun(paths)?.outageSince;
  return earlier ? { ...run, outageSince: earlier } : run;
}

/** Records a run from its start, so that any end of it is seen, `kill -9` included. Needs the lock. */
export async function withRecording(
  { paths, lockFiles }: { paths: Paths; lockFiles: LockFiles },
  draft: RunRecord,
  io: Io,
  work: (recording: Recording) => Promise<RunRecord>,
): Promise<RunRecord> {
  const elapsed = stopwatch();
  const { stem, stateFailure } = begin(paths, draft, io.emit);
  const log = openRunLog(`${stem}.log`, io.emit);
  publishStatus(paths, lockFiles, io.emit);
  let known = draft;
  const result = await work({
    stateFailure,
    io: {
      ...io,
      emit(kind, text) {
        if (!['step', 'debug', 'code'].includes(kind)) log.add(logLine(kind, text));
        io.emit(kind, text);
      },
    },
    soFar: () => known,
    update(facts) {
      known = { ...known, ...facts };
      bestEffort('update the marker of the run', io.emit, () => writeMarker(stem, known));
    },
  }).catch((error: unknown) => failedWith(known, asFailure(error, 'apply')));

  const ended = withOutageStart(paths, { ...result, seconds: elapsed(), uptime: uptimeNow() });
  if (ended.error) log.add(logLine('error', ended.error.message));
  log.close();
  saveRun(paths, ended, io.emit, isRealRun(ended) ? `${stem}.log` : undefined);
  clearMarker(paths, stem, ended.id, io.emit);
  if (!stateFailure) keepEvidence(paths, io.emit);
  publishStatus(paths, lockFiles, io.emit);
  return ended;
}

/** Files a run that failed before it had the lock. */
export function recordFailedStart(paths: Paths, failed: RunRecord, lockFiles: LockFiles | undefined, emit: Emit): void {
  saveRun(paths, failed, emit);
  publishStatus(paths, lockFiles, emit);
}
