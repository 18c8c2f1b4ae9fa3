import { isEventful } from '../../../contract/run-record.js';
import { summariesOf } from '../../../rules/run-summary.js';
import type { Host } from '../hosts/host.js';
import { historyOf, statusOf } from '../jobs/host-status.js';
import { ANSWERED } from '../result.js';
import { type FleetOptions, type HostJob, visitFleet, type Watcher } from '../visit.js';
import { type HostReport, recentRunsAmong } from './machine.js';

/** Two days, at the usual interval. */
const RUNS_SEARCHED = 100;

export async function fetchReports(
  hosts: readonly Host[],
  options: FleetOptions & { recentRuns?: boolean },
  signal: AbortSignal,
  watcher: Watcher,
): Promise<HostReport[]> {
  const answers = new Map<string, Pick<HostReport, 'status' | 'recentRuns'>>();
  const job: HostJob = async (session) => {
    const status = await statusOf(session);
    const runs = options.recentRuns ? await historyOf(session, `--limit=${RUNS_SEARCHED}`) : [];
    const recentRuns = summariesOf(runs.filter(isEventful)).slice(0, recentRunsAmong(hosts.length));
    answers.set(session.name, { status, recentRuns });
    return ANSWERED;
  };
  const results = await visitFleet(hosts, job, options, signal, watcher);
  return results.map((result) => ({ ...result, status: null, recentRuns: [], ...answers.get(result.host) }));
}
