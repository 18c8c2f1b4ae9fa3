import { filtersFrom, storeViewFlags } from '../../cli/filter-flags.js';
import { runIdArg, textArg, waitForEndFlag } from '../../cli/flags.js';
import { askHosts, FleetCommand, targetsFrom } from '../../cli/fleet-command.js';
import { connectionFlags, targetFlags } from '../../cli/fleet-flags.js';
import { showJob } from '../../operator/fleet/jobs/history.js';
import type { HostResult } from '../../operator/fleet/result.js';
import { usage } from '../../system/failure.js';
import { shellQuote } from '../../system/process/shell.js';
import { someOf } from '../../system/text/text.js';
import { fleetShowText } from '../../ui/fleet/history.js';
import { asPrintable, hintFor } from '../../ui/fleet/summary.js';
import { print, printError, printJson } from '../../ui/terminal.js';

/** As `show --json` has it, a run in progress has no outcome yet. */
const soFar = (result: HostResult): object =>
  result.running ? { ...result, run: { ...result.run, outcome: null, exitCode: null } } : result;

export default class FleetShow extends FleetCommand {
  static override summary = "Show one of a host's runs with its changes, errors and log";
  static override description = 'It exits 0 if it could show the run, even a failed one.';
  static override usage = 'fleet show [FLAGS] [USER@]HOST[:PORT] [ID]';
  static override examples = ['papply fleet show web1', 'papply fleet show deploy@web1 3f2a'];
  static override args = { host: textArg({ description: 'The host' }), ...runIdArg };
  static override flags = { ...connectionFlags, ...storeViewFlags, from: targetFlags.from, ...waitForEndFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(FleetShow);
    if (!args.host && flags.from === undefined && filtersFrom(flags).length === 0)
      throw usage('No host was given.', 'Name one, as in: papply fleet show web1');
    const fleet = await targetsFrom(args.host ? [args.host] : [], flags, flags.wait);
    if (fleet.hosts.length > 1)
      throw usage(
        `"papply fleet show" takes one host, and that is ${someOf(
          fleet.hosts.map(({ name }) => name),
          3,
        )}.`,
        'For several, use "papply fleet history".',
      );
    const results = await this.resultsOf((io) => askHosts(fleet, showJob(args.id, flags.wait), io));
    if (this.json) printJson({ hosts: results.map(soFar) });
    for (const result of asPrintable(results)) {
      const { host, run, error, log = '', running = false } = result;
      if (error) printError({ message: `${host}: ${error.message}`, hint: hintFor(result, shellQuote(host)) });
      else if (run && !this.json) print(fleetShowText(host, { record: run, log, running }));
    }
  }
}
