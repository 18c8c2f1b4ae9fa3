import type { Interfaces } from '@oclif/core';
import { readReports } from '../operator/fleet/status/from-store.js';
import type { ListLookup } from '../operator/fleet/status/list-lookup.js';
import { type Machine, machinesFrom } from '../operator/fleet/status/machine.js';
import type { Io } from '../system/events.js';
import { redact } from '../system/text/text.js';
import { watchFleet } from '../ui/fleet/progress.js';
import { durationFlag } from './flags.js';
import { fleetFlags } from './fleet-flags.js';
import { requireHosts, storeFlags, storeQueryFrom } from './store-flags.js';

/** For a command that looks at every machine, in a store or over SSH. */
export const overviewFlags = {
  ...fleetFlags,
  ...storeFlags,
  stale: durationFlag({
    summary: 'Count a machine as stale after this long without a run (default: 3 of its intervals)',
  }),
};
type OverviewFlags = Partial<Interfaces.InferredFlags<typeof overviewFlags>>;

interface Overview {
  /** The store, or "SSH". */
  source: string;
  /** Each call looks afresh. */
  look(io: Io, list: ListLookup): Promise<Machine[]>;
}

export async function overviewFrom(
  names: readonly string[],
  flags: OverviewFlags,
  { recentRuns = false } = {},
): Promise<Overview> {
  if (flags.from !== undefined) {
    const query = await storeQueryFrom(flags.from, names, flags);
    return {
      source: redact(query.location),
      async look({ signal, emit }, list) {
        emit('step', 'Reading the check-ins');
        return machinesFrom(await readReports({ ...query, list }, recentRuns, signal), Date.now(), flags.stale);
      },
    };
  }
  requireHosts(names, flags);
  // Loaded here, so that reading a store does without the SSH client.
  const [{ fleetFrom }, { fetchReports, withoutRemoved }] = await Promise.all([
    import('./fleet-command.js'),
    import('../operator/fleet/status/over-ssh.js'),
  ]);
  const { hosts, options } = await fleetFrom(names, flags, false);
  return {
    source: 'SSH',
    async look({ signal, emit }, list) {
      const reports = await withoutRemoved(hosts, await list.fetched(), emit, (asked) => {
        const watcher = watchFleet(asked.length, emit, { withOutcomes: false });
        return fetchReports(asked, { ...options, recentRuns }, signal, watcher);
      });
      return machinesFrom(reports, Date.now(), flags.stale);
    },
  };
}
