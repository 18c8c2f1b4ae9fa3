import type { Change } from '../../contract/run-record.js';
import { type ReadRecord, runRecord } from '../../contract/run-record.js';
import { fromRecord, type HostResult } from '../result.js';
import type { HostJob } from '../visit.js';
import { statusOf } from './host-status.js';
import { codeArgs, type FleetRequest, flag, namesTip, puppetArgs } from './request.js';

/** Hosts that would change in the same way. */
export interface Group {
  hosts: string[];
  changes: Change[];
}

/** The job of `fleet plan`. The first host to answer decides the commit, and one that saw another plans again. */
export function planJob(request: FleetRequest, diff: boolean): HostJob {
  let commit: string | undefined;
  return async (session) => {
    const plan = (): Promise<ReadRecord> => {
      const how = [...puppetArgs(request), ...flag('wait', request.wait), ...(diff ? ['--diff'] : [])];
      return session.act(['plan', ...codeArgs(request, commit), ...how], runRecord);
    };
    if ((await statusOf(session)).running) session.io.emit('notice', 'waiting for the run in progress');
    session.io.emit('step', 'planning');
    const record = await plan();
    if (!namesTip(request) || !record.wantedCommit) return fromRecord(record);
    commit ??= record.wantedCommit;
    return fromRecord(record.wantedCommit === commit ? record : await plan());
  };
}

/** The hosts that Puppet made a plan for, by what would change. The biggest group comes first. */
export function groupPlans(results: readonly HostResult[]): Group[] {
  const groups = new Map<string, Group>();
  for (const { host, run } of results) {
    if (!run?.resources) continue;
    const facts = run.changes.map(({ resource, property, status, message, from, to, diff }) =>
      JSON.stringify([resource, property, status, from, to, diff, status === 'failure' || !property ? message : '']),
    );
    const key = facts.sort().join();
    const group = groups.get(key) ?? { hosts: [], changes: run.changes };
    group.hosts.push(host);
    groups.set(key, group);
  }
  return [...groups.values()].sort((a, b) => b.hosts.length - a.hosts.length);
}
