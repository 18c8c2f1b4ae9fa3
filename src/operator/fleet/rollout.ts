import { plural } from '../../system/text/text.js';
import type { Host } from './hosts/host.js';
import { failed, type HostOutcomeDetail, type HostResult, succeeded, withoutRun } from './result.js';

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
  visit: (host: Host) => Promise<HostOutcomeDetail>,
): Promise<HostResult[]> {
  const details = new Map<Host, HostOutcomeDetail>();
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
