import { Flags } from '@oclif/core';
import { termFlags, termFrom } from '../../cli/expiry-flags.js';
import { FleetCommand } from '../../cli/fleet-command.js';
import { targetFlags } from '../../cli/fleet-flags.js';
import { disableJob } from '../../operator/fleet/jobs/set-hold.js';
import { fleetHoldText } from '../../ui/fleet/tables.js';

export default class FleetDisable extends FleetCommand {
  static override summary = 'Stop runs on many hosts';
  static override usage = 'fleet disable [FLAGS] [USER@]HOST[:PORT]...';
  static override examples = ['papply fleet disable --reason "Database migration" --for 2h db1 db2'];
  static override strict = false;
  static override flags = {
    ...targetFlags,
    reason: Flags.string({ summary: 'The reason, shown in the status', helpValue: 'TEXT' }),
    ...termFlags('Resume runs'),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetDisable);
    // As for "papply disable", the reason may come first, if its spaces tell it from a host.
    const leading = flags.reason === undefined && /\s/.test(String(argv[0])) ? [String(argv.shift())] : [];
    const job = disableJob(flags.reason ?? leading[0], termFrom(flags));
    await this.dispatch(argv, flags, { job, leading, text: fleetHoldText });
  }
}
