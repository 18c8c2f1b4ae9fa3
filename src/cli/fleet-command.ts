import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Host, isUserName } from '../operator/fleet/hosts/host.js';
import { readInventory } from '../operator/fleet/hosts/inventory.js';
import { type HostResult, succeeded } from '../operator/fleet/result.js';
import { type FleetOptions, type HostJob, type TwoPhaseJob, visitFleet } from '../operator/fleet/visit.js';
import { defaultPlaces } from '../settings/resolve.js';
import type { Io } from '../system/events.js';
import { EXIT, usage } from '../system/failure.js';
import { watchFleet, watchQueries } from '../ui/fleet/progress.js';
import { asPrintable, summaryText } from '../ui/fleet/summary.js';
import type { FleetFlags } from './fleet-flags.js';
import { HostsCommand } from './hosts-command.js';

/** What sets one fleet command apart. */
interface FleetCommandSpec {
  job: HostJob | TwoPhaseJob;
  /** Whether it runs Puppet, and so may take hours. */
  slow?: boolean;
  /** The arguments that are not hosts, for the command that retries. */
  leading?: readonly string[];
  /** The results for people, above the errors. */
  text(results: readonly HostResult[]): string;
}

function optionsFrom(flags: Partial<FleetFlags>, slow: boolean): FleetOptions {
  const { user, identity = [], canary } = flags;
  if (user !== undefined && !isUserName(user)) {
    throw usage(`--user: ${JSON.stringify(user)} is not a user name.`, 'Give the account to log in as, such as root.');
  }
  const missing = identity.find((file) => !existsSync(file));
  if (missing !== undefined) throw usage(`--identity: there is no file ${missing}.`, 'Give the path of a private key.');
  return {
    user,
    canary,
    identities: identity.map((file) => resolve(file)),
    hostKeyFile: join(defaultPlaces(true).stateDir, 'fleet_known_hosts'),
    acceptNewHostKeys: flags['accept-new-host-keys'] ?? false,
    machineId: flags['machine-id'],
    connectWait: flags['connect-wait'] ?? 0,
    hostTimeout: flags['host-timeout'] ?? (slow ? 3 * 3600 : 120),
    maxParallel: flags.strategy === 'serial' ? 1 : (flags['max-parallel'] ?? 10),
    maxFailures: flags['max-failures'],
  };
}

/** The hosts that a command line names, and how to reach them. */
interface Fleet {
  hosts: Host[];
  options: FleetOptions;
}

export async function fleetFrom(names: readonly string[], flags: Partial<FleetFlags>, slow: boolean): Promise<Fleet> {
  const options = optionsFrom(flags, slow);
  const hosts = await readInventory({ names, file: flags.hosts, output: flags.output });
  if (options.machineId === '' || (options.machineId && hosts.length > 1))
    throw usage(
      '--machine-id takes the id of one machine, and one host.',
      'Run the command once for each new machine.',
    );
  return { hosts, options };
}

/** For a job that changes nothing. */
export function askHosts({ hosts, options }: Fleet, job: HostJob, { signal, emit }: Io): Promise<HostResult[]> {
  return visitFleet(hosts, job, options, signal, watchQueries(hosts.length, emit));
}

/** A command that does one job on many hosts. */
export abstract class FleetCommand extends HostsCommand {
  /** The results of `work`, which also set the exit code. */
  protected async resultsOf(work: (io: Io) => Promise<HostResult[]>): Promise<HostResult[]> {
    const [results, stop] = await this.untilStopped(work);
    process.exitCode = stop?.exitCode ?? (results.every(succeeded) ? EXIT.ok : EXIT.failed);
    return results;
  }

  protected async dispatch(names: readonly unknown[], flags: FleetFlags, spec: FleetCommandSpec): Promise<void> {
    const { slow = false, leading = [] } = spec;
    const { hosts, options } = await fleetFrom(names.map(String), flags, slow);
    const results = await this.resultsOf(async (io) => {
      let { job } = spec;
      if ('ask' in job) {
        // Every host is asked, whatever the limits of the rollout.
        const unlimited = { ...options, canary: undefined, maxFailures: undefined };
        job = job.jobAfter(await askHosts({ hosts, options: unlimited }, job.ask, io));
      }
      // After a quick job, a line for each host would only repeat the table.
      return visitFleet(hosts, job, options, io.signal, watchFleet(hosts.length, io.emit, { withOutcomes: slow }));
    });
    this.report({ hosts: results }, () => {
      const shown = asPrintable(results);
      return [spec.text(shown), summaryText(shown, this.retryCommand(leading), 'ask' in spec.job)]
        .filter(Boolean)
        .join('\n\n');
    });
  }

  /** This command line without its hosts. By now each flag is one word with its value. */
  private retryCommand(leading: readonly string[]): string[] {
    const flags = this.argv.filter((word) => /^--./.test(word) && !/^--(hosts|output)=/.test(word));
    const words = flags.flatMap((word) => /^(--[^=]+)=([^-].*)$/s.exec(word)?.slice(1) ?? word);
    return ['papply', ...this.commandName.split(' '), ...leading, ...words];
  }
}
