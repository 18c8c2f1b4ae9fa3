import { Flags } from '@oclif/core';
import { FleetCommand } from '../../cli/fleet-command.js';
import { requestFlags, requestFrom, targetFlags } from '../../cli/fleet-flags.js';
import { planJob } from '../../operator/fleet/jobs/plan.js';
import { fleetPlanText } from '../../ui/fleet/tables.js';

export default class FleetPlan extends FleetCommand {
  static override summary = 'Show what a run would change on many hosts, grouped by result';
  static override description = "It runs the branch's code as root on each host: it is not a sandbox.";
  static override usage = 'fleet plan [FLAGS] [USER@]HOST[:PORT]...';
  static override examples = [
    'papply fleet plan --branch canary --hosts hosts.txt',
    'papply fleet plan --dir . web1',
    'papply fleet plan --diff web1 web2',
  ];
  static override strict = false;
  static override flags = {
    ...requestFlags('noop'),
    ...targetFlags,
    diff: Flags.boolean({ summary: 'Include diffs, which can contain secrets' }),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetPlan);
    await this.dispatch(argv, flags, {
      job: planJob(await requestFrom(flags), flags.diff),
      slow: true,
      text: fleetPlanText,
    });
  }
}
