import { Flags } from '@oclif/core';
import { durationFlag } from '../../cli/flags.js';
import { FleetCommand } from '../../cli/fleet-command.js';
import { fleetFlags, requestFrom } from '../../cli/fleet-flags.js';
import { pinPreviousSurvey } from '../../fleet/jobs/pin-previous.js';
import { pinJob } from '../../fleet/jobs/steer.js';
import { usage } from '../../system/failure.js';
import { fleetSteerText } from '../../ui/fleet/tables.js';

export default class FleetPin extends FleetCommand {
  static override summary = 'Keep many hosts on a branch, tag or commit';
  static override description = 'A pin takes effect with the next run. To apply it now: papply fleet run';
  static override usage = 'fleet pin REF [FLAGS] [USER@]HOST[:PORT]...';
  static override examples = [
    'papply fleet pin v1.4 --for 2h web1 web2',
    'papply fleet pin --previous --hosts hosts.txt',
  ];
  static override strict = false;
  static override flags = {
    ...fleetFlags,
    ref: Flags.string({ summary: 'The branch, tag or commit, in place of the first argument', helpValue: 'REF' }),
    previous: Flags.boolean({
      summary: 'Take back the hosts that are on the newest commit, and hold the others',
      exclusive: ['ref'],
    }),
    for: durationFlag({ summary: 'End the pin after this long' }),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetPin);
    const named = flags.previous || flags.ref !== undefined;
    if (!named && argv.length < (flags.hosts === undefined ? 2 : 1)) {
      throw usage('Give a branch, tag or commit, or --previous, and then the hosts.', 'See "papply fleet pin --help".');
    }
    const leading = named ? [] : [String(argv.shift())];
    const { ref } = await requestFrom({ ref: flags.ref ?? leading[0] });
    const job = flags.previous ? pinPreviousSurvey(flags.for) : pinJob(ref, flags.for);
    await this.dispatch(argv, flags, { job, leading, text: fleetSteerText });
  }
}
