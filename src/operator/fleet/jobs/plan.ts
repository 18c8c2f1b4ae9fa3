import { environmentNotice } from '../../../code/source/branches.js';
import { type ReadRecord, runRecord } from '../../../contract/run-record.js';
import { groupBy } from '../../../system/group-by.js';
import { fromRecord, type HostResult, type JobResult, withNotes } from '../result.js';
import type { Session } from '../session.js';
import type { HostJob } from '../visit.js';
import { configOf } from './host-config.js';
import { statusOf } from './host-status.js';
import { codeArgs, type FleetRequest, flag, namesTip, puppetArgs, toggle } from './request.js';
import { ownCommitNote, SettledTips } from './tips.js';

/** Hosts that would change in the same way. */
interface PlanGroup extends Pick<ReadRecord, 'changes' | 'refreshes'> {
  hosts: string[];
}

/** The job of `fleet plan`. A host that saw another commit than the one settled for its branch plans again. */
export function planJob(request: FleetRequest, diff: boolean): HostJob {
  const tips = new SettledTips(request);
  const how = [...puppetArgs(request), ...flag('wait', request.wait), ...toggle('diff', diff)];
  const planOn = async (session: Session): Promise<JobResult> => {
    const plan = (commit?: string): Promise<ReadRecord> =>
      session.act(['plan', ...codeArgs(request, commit), ...how], runRecord, { input: request.archive?.bytes });
    if (!namesTip(request)) return fromRecord(await plan());

    const config = await configOf(session);
    const record = await plan(tips.known(config)?.commit);
    const { branch, wantedCommit: commit, tipCommit } = record;
    if (!branch || !commit) return fromRecord(record);
    const tip = tips.settle(config, { branch, tipCommit });
    if (!tip) return withNotes(fromRecord(record), ownCommitNote(config, { branch, commit }));
    return fromRecord(tip.commit === commit ? record : await plan(tip.commit));
  };
  return async (session) => {
    const status = await statusOf(session);
    if (status.running) session.io.emit('notice', 'waiting for the run in progress');
    session.io.emit('step', 'planning');
    const planned = await planOn(session);
    const own = (status.current ?? status.lastWholeRun)?.environment;
    const ofEnvironment = planned.run ? environmentNotice(planned.run, request, own) : undefined;
    return withNotes(planned, ofEnvironment);
  };
}

/** The same for two runs that would change and refresh the same things, in any order. */
function planKey({ changes, refreshes }: ReadRecord): string {
  const changed = changes.map(({ resource, property, status, message, from, to, diff }) =>
    JSON.stringify([resource, property, status, from, to, diff, status === 'failure' || !property ? message : '']),
  );
  const refreshed = refreshes.map(({ resource, triggers }) => JSON.stringify([resource, triggers.toSorted()]));
  return [...changed, ...refreshed].sort().join();
}

/** The hosts that Puppet made a plan for, grouped by that plan. The biggest group comes first. */
export function groupPlans(results: readonly HostResult[]): PlanGroup[] {
  const plans = results.flatMap(({ host, run }) => (run?.resources ? { host, run } : []));
  return groupBy(plans, ({ run }) => planKey(run))
    .sort((a, b) => b.length - a.length)
    .map((alike) => {
      const { changes, refreshes } = alike[0].run;
      return { hosts: alike.map(({ host }) => host), changes, refreshes };
    });
}
