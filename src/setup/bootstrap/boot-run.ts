import type { RunOptions } from '../../agent/options.js';
import { run } from '../../agent/run.js';
import { failedAtOnce, type RunRecord } from '../../contract/run-record.js';
import { secondsDeferred } from '../../state/first-run.js';
import type { Io } from '../../system/events.js';
import { notNow } from '../../system/failure.js';
import { waitForServers } from './first-runs.js';

/** As long as systemd gives the network to come online. */
const SECONDS_FOR_NETWORK = 120;

/** cron starts this before the network is up, and also when cron itself is first started, which is no boot. */
export async function runAtBoot(options: RunOptions, io: Io): Promise<RunRecord> {
  if (secondsDeferred(options.paths) > 0) {
    const hint = 'Leave out --at-boot to run now.';
    const refusal = notNow('disabled', 'This machine has not booted since it was bootstrapped.', hint);
    return failedAtOnce(refusal);
  }
  if (!options.config.failure) await waitForServers(options, SECONDS_FOR_NETWORK, io);
  return run(options, io);
}
