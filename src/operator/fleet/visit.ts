import pMap from 'p-map';
import type { Io } from '../../system/events.js';
import { messageOf } from '../../system/failure.js';
import { shellJoin } from '../../system/process/shell.js';
import { plural } from '../../system/text/text.js';
import { formatDuration, milliseconds, stopwatch } from '../../system/time/duration.js';
import type { Host } from './hosts/host.js';
import { failed, fromError, type HostResult, type JobResult, succeeded, withoutRun } from './result.js';
import { Session, type SessionOptions } from './session.js';
import { Unreachable } from './ssh/unreachable.js';

interface RolloutOptions {
  maxParallel: number;
  /** How many hosts must succeed before any other starts. */
  canary?: number;
  maxFailures?: number;
}

export interface FleetOptions extends SessionOptions, RolloutOptions {
  /** Seconds that one host may take, on top of `connectWait`. */
  hostTimeout: number;
}

/** What to do on each host. */
export type HostJob = (session: Session) => Promise<JobResult>;

/** For a job that depends on what all the hosts say. `ask` must change nothing. */
export interface TwoPhaseJob {
  ask: HostJob;
  jobAfter(answers: readonly HostResult[]): HostJob;
}

/** Follows the work, host by host. */
export interface Watcher {
  started(host: string): void;
  notice(host: string, text: string): void;
  ended(host: string, result: JobResult): void;
}

/** The outcome of a host whose job threw. A run that had begun is not stopped by that. */
function resultOfThrow(error: unknown, { inProgress, name }: Session, interrupted: boolean): JobResult {
  if (interrupted) {
    if (!inProgress) return withoutRun('not-started', messageOf(error));
    return withoutRun('running', 'It is still running, and will finish by itself.', 'See "papply fleet status" later.');
  }
  if (!(error instanceof Unreachable) || !inProgress?.runId) return fromError(error);
  const follow = `To see how it ends:\n${shellJoin(['papply', 'fleet', 'show', name, inProgress.runId, '--wait'])}`;
  return fromError(new Unreachable('final', `${error.message} Its run had started.`, follow));
}

/** Visits the hosts in order, through a sliding window. `visit` must not throw. The results are in the same order. */
export async function rollOut(
  hosts: readonly Host[],
  { maxParallel, canary = 0, maxFailures = Number.POSITIVE_INFINITY }: RolloutOptions,
  signal: AbortSignal,
  visit: (host: Host) => Promise<JobResult>,
): Promise<HostResult[]> {
  let failures = 0;
  let halt: string | undefined;
  const start = async (host: Host, isCanary: boolean): Promise<JobResult> => {
    if (halt || signal.aborted) return withoutRun('not-started', halt ?? messageOf(signal.reason));
    const result = await visit(host);
    if (signal.aborted) return result;
    // A canary that was left alone has proved nothing either.
    if (isCanary && !succeeded(result)) halt ??= `The canary ${host.name} did not succeed.`;
    if (failed(result) && ++failures >= maxFailures)
      halt ??= `${plural(failures, 'host')} had failed, which is the limit of --max-failures.`;
    return result;
  };
  const wave = (members: readonly Host[], isCanary: boolean): Promise<HostResult[]> =>
    pMap(members, async (host) => ({ host: host.name, ...(await start(host, isCanary)) }), {
      concurrency: maxParallel,
    });
  return [...(await wave(hosts.slice(0, canary), true)), ...(await wave(hosts.slice(canary), false))];
}

/** Does `job` on each host. It never throws: whatever goes wrong on a host is that host's result. */
export function visitFleet(
  hosts: readonly Host[],
  job: HostJob,
  options: FleetOptions,
  signal: AbortSignal,
  watcher: Watcher,
): Promise<HostResult[]> {
  const elapsed = stopwatch();
  return rollOut(hosts, options, signal, async (host) => {
    const timeout = new AbortController();
    const giveUp = (): void => {
      const message = `It did not finish within ${formatDuration(options.hostTimeout)}.`;
      timeout.abort(new Unreachable('final', message, 'Look at the host, or allow more with --host-timeout.'));
    };
    const timer = setTimeout(giveUp, milliseconds(options.hostTimeout + Math.max(0, options.connectWait - elapsed())));
    const io: Io = {
      signal: AbortSignal.any([signal, timeout.signal]),
      emit: (_, text) => watcher.notice(host.name, text),
    };

    watcher.started(host.name);
    const session = new Session(host, options, io, elapsed);
    const result = await job(session).catch((error: unknown) => resultOfThrow(error, session, signal.aborted));
    clearTimeout(timer);
    await session.close();
    watcher.ended(host.name, result);
    return result;
  });
}
