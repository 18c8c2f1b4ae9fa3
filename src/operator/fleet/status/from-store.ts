import type { CheckIn } from '../../../contract/check-in.js';
import { withFewerNames } from '../../../rules/run-summary.js';
import { type ReadOptions, readCheckIns, type StoredCheckIn } from '../../../store/check-ins.js';
import type { StoreAccess } from '../../../store/store.js';
import { groupBy } from '../../../system/group-by.js';
import type { Host } from '../hosts/host.js';
import { ANSWERED, type HostResult } from '../result.js';
import { type HostReport, recentRunsAmong } from './machine.js';

const shortName = (name: string): string => name.split('.')[0] ?? name;

/** Finds each host among the certnames: by its name, or by a short name that only one of them has. */
function matchHosts(hosts: readonly Host[], certnames: readonly string[]): { present: string[]; missing: Host[] } {
  const exact = new Set(certnames);
  const unique = groupBy(certnames, shortName).filter((same) => same.length === 1);
  const byShortName = new Map(unique.map(([certname]) => [shortName(certname), certname]));
  const present = new Set<string>();
  const missing = hosts.filter(({ address }) => {
    const name = address.toLowerCase().replace(/\.$/, '');
    const certname = exact.has(name) ? name : byShortName.get(name);
    return certname === undefined || !present.add(certname);
  });
  return { present: [...present], missing };
}

/** A store, and whom to look for in it. */
export interface StoreQuery {
  location: string;
  access: StoreAccess;
  /** The machines that should have checked in. */
  hosts: readonly Host[];
  /** Whether to leave out all others. */
  onlyThese: boolean;
}

/** The view of a whole fleet has no room for every name. */
const NAMES_KEPT = 20;

function absent(host: string, outcome: HostResult['outcome'], message: string, hint: string | null): HostResult {
  return { host, outcome, run: null, error: { stage: 'check-in', message, hint } };
}

/** What `keep` makes of each check-in, and the result of each machine that has none to read. */
export async function readStore<T>(
  { location, access, hosts, onlyThese }: StoreQuery,
  keep: (checkIn: CheckIn) => T,
  signal: AbortSignal,
  mostRuns?: ReadOptions<T>['mostRuns'],
): Promise<(T | HostResult)[]> {
  let missing: readonly Host[] = [];
  const choose = (certnames: readonly string[]): readonly string[] => {
    const called = matchHosts(hosts, certnames);
    missing = called.missing;
    return onlyThese ? called.present : certnames;
  };
  const keptOrAbsent = (found: StoredCheckIn): T | HostResult =>
    'checkIn' in found
      ? keep(found.checkIn)
      : absent(found.certname, 'unreadable', found.problem.message, found.problem.hint);
  const read = await readCheckIns(location, access, { choose, mostRuns, keep: keptOrAbsent }, signal);
  const hint = 'Check that the list has its certname, and run "papply doctor" on it.';
  return [...read, ...missing.map(({ name }) => absent(name, 'missing', 'It has never checked in.', hint))];
}

export async function readReports(query: StoreQuery, withRuns: boolean, signal: AbortSignal): Promise<HostReport[]> {
  const reportIn = ({ certname, at, versions, status, runs }: CheckIn): HostReport => {
    // Mostly they are one run, and the two records are most of what is kept.
    if (status.lastRun?.id === status.lastWholeRun?.id) status.lastRun = status.lastWholeRun;
    const recentRuns = runs.map((run) => withFewerNames(run, NAMES_KEPT));
    return { host: certname, ...ANSWERED, status, checkedInAt: at, versions, recentRuns };
  };
  const read = await readStore(query, reportIn, signal, withRuns ? recentRunsAmong : () => 0);
  return read.map((each) => ('status' in each ? each : { ...each, status: null, recentRuns: [] }));
}
