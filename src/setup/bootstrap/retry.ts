import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { formatDuration, sleep, stopwatch } from '../../system/time/duration.js';

const MAX_PAUSE = 10;

/** Tries `work` again while it fails with an outage, for at most `seconds`. A refusal ends it at once. */
export async function retryOutages<T>(seconds: number, io: Io, work: () => Promise<T>): Promise<T> {
  const waited = stopwatch();
  for (let round = 1; ; round++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Failure) || error.kind !== 'outage') throw error;
      const bound = formatDuration(seconds);
      if (waited() >= seconds) throw error.addingHint(`Gave up after ${bound}, the --max-wait.`);
      if (round === 1) io.emit('notice', `${error.message}\nTrying again for up to ${bound}.`);
      await sleep(Math.min(round, MAX_PAUSE, seconds - waited()), io.signal);
    }
  }
}
