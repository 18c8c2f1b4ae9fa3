import { commitArgument } from '../../cli/commit-argument.js';
import { FleetCommand } from '../../cli/fleet-command.js';
import { targetFlags } from '../../cli/fleet-flags.js';
import { liftJob } from '../../operator/fleet/jobs/rollback.js';
import { hostTable } from '../../ui/fleet/tables.js';

export default class FleetLift extends FleetCommand {
  static override summary = 'Allow a rejected commit again on many hosts';
  static override usage = 'fleet lift COMMIT [FLAGS] [USER@]HOST[:PORT]...';
  static override examples = ['papply fleet lift 0b6e4a1 --hosts hosts.txt'];
  static override strict = false;
  static override flags = targetFlags;

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetLift);
    const commit = commitArgument(argv.shift(), 'Give the commit to lift, and then the hosts.');
    await this.dispatch(argv, flags, {
      job: liftJob(commit),
      leading: [commit],
      slow: true,
      text: (results) => hostTable(results, {}),
    });
  }
}
