import type { ReadRecord } from '../../contract/run-record.js';
import { Failure } from '../../system/failure.js';
import { isRunning } from '../../system/process/table.js';
import { sleep } from '../../system/time/duration.js';
import type { Paths } from '../paths.js';
import { readEvents } from './events.js';
import { readMarker, unsavedKilledRun } from './marker.js';
import type { StoredHistory } from './query.js';
import { readCutAt } from './save.js';
import { entries, readLog, readRecord, records } from './store.js';

export interface RunWithLog {
  /** For a run in progress, what is known so far. */
  record: ReadRecord;
  log: string;
  running: boolean;
}

/** Past runs, newest first, with one that was killed and is not saved yet. `all` adds skipped, busy and disabled attempts. */
function pastRuns(paths: Paths, { all, limit }: { all: boolean; limit?: number }): ReadRecord[] {
  const saved = records(all ? entries(paths, 'history', 'attempts') : entries(paths, 'history'), limit);
  const crashed = unsavedKilledRun(paths);
  return (crashed ? [crashed, ...saved] : saved).slice(0, limit);
}

export function storedHistory(paths: Paths, which: Parameters<typeof pastRuns>[1]): StoredHistory {
  return { runs: pastRuns(paths, which), events: readEvents(paths), cutAt: readCutAt(paths) };
}

function lookUp(paths: Paths, id: string | undefined, preferRunning: boolean): RunWithLog | undefined {
  // The marker is read first: a run that ends meanwhile is then in the history.
  const marker = readMarker(paths);
  const running = marker !== undefined && isRunning(marker.process);
  const saved = id ? entries(paths, 'history', 'attempts') : entries(paths, 'history');
  const matches = (each: string): boolean => !id || each.startsWith(id) || each.endsWith(`-${id}`);
  const entry = saved.find((each) => matches(each.id));
  const unsaved = marker && matches(marker.record.id) && !saved.some((each) => each.id === marker.record.id);
  if (unsaved && (id || !running || preferRunning || !entry))
    return { record: marker.record, log: readLog(marker), running };
  return entry && { record: readRecord(entry), log: readLog(entry), running: false };
}

/** One run by its id, or the start or end of it; with no id, the latest. With `wait`, a run in progress is seen to its end. */
export async function findRun(paths: Paths, id: string | undefined, wait: boolean): Promise<RunWithLog> {
  let shown = lookUp(paths, id, wait);
  while (wait && shown?.running) {
    await sleep(0.2);
    shown = lookUp(paths, shown.record.id, wait);
  }
  if (shown) return shown;
  const hint = id ? 'List the runs with "papply history".' : 'Start one with "papply run".';
  throw new Failure('settings', id ? `There is no run "${id}".` : 'papply has not run yet.', { hint });
}
