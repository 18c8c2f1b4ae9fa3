import { overruleFlag } from '../../cli/flags.js';
import { FleetCommand } from '../../cli/fleet-command.js';
import { requestFlags, requestFrom, targetFlags } from '../../cli/fleet-flags.js';
import { runJob } from '../../operator/fleet/jobs/run.js';
import { fleetRunText } from '../../ui/fleet/tables.js';

export default class FleetRun extends FleetCommand {
  static override summary = 'Run papply on many hosts, with the same commit for all';
  static override description =
    'On each host it waits for a run in progress, then runs. A host that is disabled, or pinned to something else, is left alone.';
  static override usage = 'fleet run [FLAGS] [USER@]HOST[:PORT]...';
  static override examples = [
    'papply fleet run --environment production --max-parallel 2 web1 web2 web3',
    'papply fleet run --branch master --canary 2 --max-failures 3 --hosts hosts.txt',
    'papply fleet run --from https://ops.example.com/check-ins/ --class role::web',
    'papply fleet run --dir . web1',
    'terraform output -json | papply fleet run --hosts - --output web',
  ];
  static override strict = false;
  static override flags = {
    ...requestFlags(),
    ...targetFlags,
    'ignore-disabled': overruleFlag('Run on disabled hosts too, and leave them disabled'),
    'ignore-rejected': overruleFlag('Try a rejected commit again, and clear its failed service refreshes'),
    'ignore-window': overruleFlag("Apply a new commit outside the hosts' windows"),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetRun);
    const request = await requestFrom(flags);
    const job = runJob({
      ...request,
      ignoreDisabled: flags['ignore-disabled'],
      ignoreRejected: flags['ignore-rejected'],
      ignoreWindow: flags['ignore-window'],
    });
    await this.dispatch(argv, flags, { job, slow: true, text: fleetRunText });
  }
}
