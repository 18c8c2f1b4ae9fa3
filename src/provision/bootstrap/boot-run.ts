import { fetchRelease } from '../../agent/fetch.js';
import type { RunOptions } from '../../agent/options.js';
import { run } from '../../agent/run.js';
import { failedAtOnce, type RunRecord } from '../../contract/run-record.js';
import { secondsDeferred } from '../../state/first-run.js';
import type { Io } from '../../system/events.js';
import { NotNow } from '../../system/failure.js';
import { passOver } from '../../system/passed-over.js';
import { retryOutages } from './retry.js';

/** As long as systemd gives the network to come online. */
const SECONDS_FOR_NETWORK = 120;

/** cron starts this before the network is up, and also when cron itself is first started, which is no boot. */
export async function runAtBoot(options: RunOptions, io: Io): Promise<RunRecord> {
  if (secondsDeferred(options.paths) > 0) {
    const hint = 'Leave out --at-boot to run now.';
    const refusal = new NotNow('disabled', 'This machine has not booted since it was bootstrapped.', hint);
    return { ...failedAtOnce(refusal), outcome: refusal.outcome };
  }
  if (!options.config.failure) {
    // With fetches, which leave no failed runs in the history. Whatever is still wrong after them, the run will record.
    const fetching: Io = { ...io, emit: (kind, text) => kind === 'done' || io.emit(kind, text) };
    await retryOutages(SECONDS_FOR_NETWORK, io, () => fetchRelease(options, fetching)).catch(passOver);
  }
  return run(options, io);
}
