import { checkInOrThrow } from '../../agent/check-in/check-in.js';
import { fetchRelease } from '../../agent/fetch.js';
import type { RunOptions } from '../../agent/options.js';
import { run } from '../../agent/run.js';
import type { Fetched } from '../../contract/replies.js';
import { failedAtOnce, type RunRecord } from '../../contract/run-record.js';
import { certnameOf, loadPuppet } from '../../puppet/setup.js';
import { readLastCheckIn } from '../../state/check-in.js';
import { secondsDeferred } from '../../state/next-run.js';
import { ignore } from '../../system/best-effort.js';
import type { Emit, Io } from '../../system/events.js';
import { asFailure, EXIT, Failure, notNow, usage } from '../../system/failure.js';
import { plural } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';
import { retryOutages } from './retry.js';

/** The name that Puppet would use, if it is only an installer's placeholder that nobody asked for. */
async function placeholderName(options: RunOptions, io: Io): Promise<string | undefined> {
  if (options.node.certname) return undefined;
  const name = await certnameOf(await loadPuppet(options.puppet, options.paths, io), io.signal);
  return /^localhost\d*(\.|$)/.test(name) ? name : undefined;
}

/** Applies nothing, and proves that this machine can get its code. */
export async function checkAccess(options: RunOptions, maxWait: number, io: Io): Promise<Fetched> {
  const name = await placeholderName(options, io);
  if (name) io.emit('warning', `This machine is still called ${name}. Give it its real name before its first run.`);
  // No classifier can know a machine by that name.
  const fetching = name ? { ...options, node: { ...options.node, enc: undefined } } : options;
  return retryOutages(maxWait, io, () => fetchRelease(fetching, io));
}

export async function refusePlaceholderName(options: RunOptions, io: Io): Promise<void> {
  const name = await placeholderName(options, io);
  if (!name) return;
  throw usage(
    `This machine is called ${name}, so it would get the default node's configuration. Nothing was applied or scheduled.`,
    `Set its host name, or give --certname NAME. If you do mean that name, give --certname ${name}.`,
  );
}

/** Makes a fetch, and may repair what stopped it and make it again. */
export type FetchWrapper = (fetch: () => Promise<Fetched>) => Promise<Fetched>;

/**
 * With fetches, which leave no failed runs in the history. Whatever is still wrong after them, the run will record.
 * Returns whether the servers are still out of reach.
 */
async function waitForServers(
  options: RunOptions,
  seconds: number,
  io: Io,
  wrapFetch: FetchWrapper = (fetch) => fetch(),
): Promise<boolean> {
  const emit: Emit = (kind, text) => kind === 'done' || io.emit(kind, text);
  try {
    await wrapFetch(() => retryOutages(seconds, io, () => fetchRelease(options, { ...io, emit })));
    return false;
  } catch (error) {
    ignore(error);
    return error instanceof Failure && error.kind === 'outage';
  }
}

const RAN_TO_ITS_END = [EXIT.ok, EXIT.changes, EXIT.resourcesFailed, EXIT.changes + EXIT.resourcesFailed];

/** What one run installs can give the next its facts and providers, so even a failed one is followed up if it got somewhere. */
function madeProgress({ exitCode, resources, health, rolledBack, heldBack }: RunRecord): boolean {
  // After a rollback, another run would succeed on the older commit, and hide the failure.
  const notHealthyYet = health?.ok === false && !rolledBack && !heldBack;
  return (RAN_TO_ITS_END.includes(exitCode) || notHealthyYet) && (resources?.changed ?? 0) > 0;
}

/** Runs until nothing changes, and gives each record as its run ends. */
export async function* runUntilUnchanged(
  options: RunOptions,
  { maxRuns, maxWait }: { maxRuns: number; maxWait: number },
  io: Io,
  wrapFetch: FetchWrapper,
): AsyncGenerator<RunRecord> {
  const gaveUp = await waitForServers(options, maxWait, io, wrapFetch);
  io.signal.throwIfAborted();
  if (gaveUp) io.emit('warning', `Gave up waiting after ${formatDuration(maxWait)}, the --max-wait.`);
  for (let count = 1; count <= maxRuns; count++) {
    const record = await run(options, io);
    yield record;
    io.signal.throwIfAborted();
    if (!madeProgress(record)) return;
  }
  if (maxRuns === 1) return;
  io.emit('warning', `Still changing after ${plural(maxRuns, 'run')}. "papply show" lists what the last one changed.`);
}

/** A machine that has never checked in is in no view of the fleet, so nothing there would miss it. */
export async function requireCheckIn({ checkIn, paths }: RunOptions, maxWait: number, io: Io): Promise<void> {
  if (readLastCheckIn(paths)?.state.lastGoodAt) return;
  await retryOutages(maxWait, io, () => checkInOrThrow(checkIn, io)).catch((error: unknown) => {
    io.signal.throwIfAborted();
    const failure = asFailure(error, 'fetch');
    const message = `This machine is set up, but has never checked in.\n${failure.message}`;
    throw failure.with({ message, exitCode: EXIT.failed });
  });
}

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
