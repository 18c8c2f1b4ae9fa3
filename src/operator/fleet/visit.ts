import type { Io } from '../../system/events.js';
import { messageOf } from '../../system/failure.js';
import { shellJoin } from '../../system/process/shell.js';
import { plural } from '../../system/text/text.js';
import { formatDuration, milliseconds, stopwatch } from '../../system/time/duration.js';
import type { Host } from './hosts/host.js';
import { failed, fromError, type HostResult, type JobResult, succeeded, withoutRun } from './result.js';
import { Session, type SessionOptions } from './session.js';
import { Unreachable } from './ssh/unreachable.js';

export interface RolloutOptions {
  maxParallel: number;
  /** How many hosts must succeed before any other starts. */
  canary?: number;
  maxFailures?: number;
}

/** Visits the hosts in order, through a sliding window. `visit` must not throw. The results are in the same order. */
export async function rollOut(
  hosts: readonly Host[],
  { maxParallel, canary = 0, maxFailures = Number.POSITIVE_INFINITY }: RolloutOptions,
  signal: AbortSignal,
  visit: (host: Host) => Promise<JobResult>,
): Promise<HostResult[]> {
  const details = new Map<Host, JobResult>();
  let failures = 0;
  let halt: string | undefined;

  const wave = async (members: readonly Host[], canaries: boolean): Promise<void> => {
    const queue = members.values();
    const worker = async (): Promise<void> => {
      for (const host of queue) {
        if (halt || signal.aborted) return;
        const detail = await visit(host);
        details.set(host, detail);
        if (signal.aborted) return;
        // A canary that was left alone has proved nothing either.
        if (canaries && !succeeded(detail)) halt ??= `The canary ${host.name} did not succeed.`;
        if (failed(detail) && ++failures >= maxFailures) {
          halt ??= `${plural(failures, 'host')} had failed, which is the limit of --max-failures.`;
        }
      }
    };
    await Promise.all(Array.from({ length: Math.min(maxParallel, members.length) }, worker));
  };
  await wave(hosts.slice(0, canary), true);
  await wave(hosts.slice(canary), false);

  const why = halt ?? (signal.reason as Error | undefined)?.message ?? '';
  return hosts.map((host) => ({ host: host.name, ...(details.get(host) ?? withoutRun('not-started', why)) }));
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
  ended(host: string, detail: JobResult): void;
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

/** Does `job` on each host. It never throws: whatever goes wrong on a host is that host's result. */
export function visitFleet(
  hosts: readonly Host[],
  job: HostJob,
  options: FleetOptions,
  signal: AbortSignal,
  watcher: Watcher,
): Promise<HostResult[]> {
  const elapsed = stopwatch();
  const visits = new Set<AbortController>();
  signal.addEventListener('abort', () => {
    for (const visit of visits) visit.abort(signal.reason);
  });
  return rollOut(hosts, options, signal, async (host) => {
    const visit = new AbortController();
    visits.add(visit);
    const limit = options.hostTimeout + Math.max(0, options.connectWait - elapsed());
    const giveUp = (): void => {
      const message = `It did not finish within ${formatDuration(options.hostTimeout)}.`;
      visit.abort(new Unreachable('final', message, 'Look at the host, or allow more with --host-timeout.'));
    };
    const timer = setTimeout(giveUp, milliseconds(limit));
    const io: Io = { signal: visit.signal, emit: (_, text) => watcher.notice(host.name, text) };

    watcher.started(host.name);
    const session = new Session(host, options, io, elapsed);
    const detail = await job(session).catch((error: unknown) => resultOfThrow(error, session, signal.aborted));
    clearTimeout(timer);
    visits.delete(visit);
    await session.close();
    watcher.ended(host.name, detail);
    return detail;
  });
}

/** Asks every host, whatever the limits of the rollout, and returns the job that follows from their answers. */
export async function askFirst(
  hosts: readonly Host[],
  job: TwoPhaseJob,
  options: FleetOptions,
  signal: AbortSignal,
  watcher: Watcher,
): Promise<HostJob> {
  const everyHost = { ...options, canary: undefined, maxFailures: undefined };
  return job.jobAfter(await visitFleet(hosts, job.ask, everyHost, signal, watcher));
}
