import { checkedInAs } from '../../../contract/check-in.js';
import { isEventful } from '../../../contract/run-record.js';
import type { Members } from '../../../node-list/list.js';
import { summariesOf } from '../../../rules/run-summary.js';
import type { Emit } from '../../../system/events.js';
import { groupBy } from '../../../system/group-by.js';
import { someOf } from '../../../system/text/text.js';
import type { Host } from '../hosts/host.js';
import { historyOf, statusOf } from '../jobs/host-status.js';
import { ANSWERED } from '../result.js';
import { type FleetOptions, type HostJob, visitFleet, type Watcher } from '../visit.js';
import { removedIn } from './by-list.js';
import { changeFinder } from './changes.js';
import { type HostReport, recentRunsAmong } from './machine.js';

/** Two days, at the usual interval. */
const RUNS_SEARCHED = 100;

/** Only a host that checks in tells its certname. One that is listed under two names is one installation, and no twin. */
export function withTwinsMarked(reports: readonly HostReport[]): HostReport[] {
  const known = reports.flatMap(({ host, status }) => {
    const { certname, installation } = checkedInAs.safeParse(status?.checkIn).data ?? {};
    return certname && installation ? { host, certname, installation } : [];
  });
  const notes = new Map<string, string>();
  for (const same of groupBy(known, ({ certname }) => certname)) {
    if (same.every(({ installation }) => installation === same[0].installation)) continue;
    const hosts = same.map(({ host }) => host);
    const note = `${someOf(hosts, 3)} share the certname ${same[0].certname}. Give each its own.`;
    for (const host of hosts) notes.set(host, note);
  }
  return reports.map((report) => {
    const note = notes.get(report.host);
    return note ? { ...report, twin: true, notes: [note, ...(report.notes ?? [])] } : report;
  });
}

export async function fetchReports(
  hosts: readonly Host[],
  options: FleetOptions & { recentRuns?: boolean },
  signal: AbortSignal,
  watcher: Watcher,
): Promise<HostReport[]> {
  const answers = new Map<string, Pick<HostReport, 'status' | 'recentRuns' | 'olderChanges'>>();
  const changesIn = changeFinder();
  const job: HostJob = async (session) => {
    const status = await statusOf(session);
    const runs = options.recentRuns ? await historyOf(session, `--limit=${RUNS_SEARCHED}`) : [];
    const recentRuns = summariesOf(runs.filter(isEventful));
    const olderChanges = changesIn(recentRuns.splice(recentRunsAmong(hosts.length)));
    answers.set(session.name, { status, recentRuns, olderChanges });
    return ANSWERED;
  };
  const results = await visitFleet(hosts, job, options, signal, watcher);
  return withTwinsMarked(
    results.map((result) => ({ ...result, status: null, recentRuns: [], ...answers.get(result.host) })),
  );
}

/** As `ask` finds them, without the machines that were removed. SSH vouches for the rest. */
export async function withoutRemoved(
  hosts: readonly Host[],
  members: Members | undefined,
  emit: Emit,
  ask: (hosts: readonly Host[]) => Promise<HostReport[]>,
): Promise<HostReport[]> {
  const isRemoved = removedIn(members);
  const reports = await ask(hosts.filter((host) => !isRemoved(host)));
  if (!members) return reports;
  // One that is listed by an address or an alias is known only by its answer.
  const staying = reports.filter(
    ({ status }) => !isRemoved({ address: checkedInAs.safeParse(status?.checkIn).data?.certname ?? '' }),
  );
  const shown = new Set(staying.map(({ host }) => host));
  const left = hosts.map(({ name }) => name).filter((name) => !shown.has(name));
  if (left.length > 0) emit('notice', `Left out, as removed from the node list: ${someOf(left)}.`);
  return staying.map((report) => ({ ...report, acceptance: 'accepted' }));
}
