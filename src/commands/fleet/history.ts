import { Flags } from '@oclif/core';
import { fleetFrom } from '../../cli/fleet-command.js';
import { fleetFlags } from '../../cli/fleet-flags.js';
import { historyFlags } from '../../cli/history-flags.js';
import { HostsCommand } from '../../cli/hosts-command.js';
import { requireHosts, storeFlags, storeQueryFrom } from '../../cli/store-flags.js';
import { historyJob } from '../../operator/fleet/jobs/history.js';
import { type HostResult, succeeded } from '../../operator/fleet/result.js';
import { historyFromStore } from '../../operator/fleet/status/history.js';
import { visitFleet } from '../../operator/fleet/visit.js';
import { newest } from '../../state/history/query.js';
import type { Io } from '../../system/events.js';
import { EXIT } from '../../system/failure.js';
import { fleetHistoryText } from '../../ui/fleet/history.js';
import { watchQueries } from '../../ui/fleet/progress.js';

const USUAL_LIMIT = 5;

function limited(result: HostResult, limit: number | undefined): HostResult {
  const { history } = result;
  if (!history) return result;
  const { runs, events } = newest(history, limit);
  const older = { runs: history.runs.length - runs.length, events: history.events.length - events.length };
  return { ...result, history: { ...history, runs, events, older } };
}

export default class FleetHistory extends HostsCommand {
  static override summary = 'List the runs that changed or failed on many hosts';
  static override description = 'It exits 0 if every host answered, whether or not a run was found.';
  static override usage = [
    'fleet history [FLAGS] [USER@]HOST[:PORT]...',
    'fleet history --from STORE [FLAGS] [HOST]...',
  ];
  static override examples = [
    'papply fleet history --resource /etc/motd --since 7d --hosts hosts.txt',
    'papply fleet history --from https://ops.example.com/check-ins/ --since 1d --events',
  ];
  static override strict = false;
  static override flags = {
    ...fleetFlags,
    ...storeFlags,
    ...historyFlags,
    limit: Flags.integer({
      char: 'n',
      min: 1,
      summary: `How many to list for each host (default: ${USUAL_LIMIT}, or all with --json)`,
      helpValue: 'N',
    }),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetHistory);
    const names = argv.map(String);
    const trim = (result: HostResult): HostResult =>
      limited(result, flags.limit ?? (this.json ? undefined : USUAL_LIMIT));
    if (flags.from === undefined) requireHosts(names, flags);
    const source =
      flags.from === undefined ? await fleetFrom(names, flags, false) : await storeQueryFrom(flags.from, names, flags);
    const ask = async ({ signal, emit }: Io): Promise<HostResult[]> => {
      if ('location' in source) return historyFromStore(source, flags, trim, signal);
      const { hosts, options } = source;
      return (await visitFleet(hosts, historyJob(flags), options, signal, watchQueries(hosts.length, emit))).map(trim);
    };
    const [hosts, stop] = await this.untilStopped(ask);
    this.report({ hosts }, () => fleetHistoryText(hosts, flags));
    process.exitCode = stop?.exitCode ?? (hosts.every(succeeded) ? EXIT.ok : EXIT.failed);
  }
}
