import { Flags } from '@oclif/core';
import { termFlags, termFrom } from '../../cli/expiry-flags.js';
import { filtersFrom } from '../../cli/filter-flags.js';
import { FleetCommand } from '../../cli/fleet-command.js';
import { requestFrom, targetFlags } from '../../cli/fleet-flags.js';
import { pinPreviousJob } from '../../operator/fleet/jobs/pin-previous.js';
import { pinCurrentJob, pinJob } from '../../operator/fleet/jobs/set-hold.js';
import { usage } from '../../system/failure.js';
import { fleetHoldText, fleetPinText } from '../../ui/fleet/tables.js';

export default class FleetPin extends FleetCommand {
  static override summary = 'Keep many hosts on a branch, tag or commit';
  static override description = 'A pin takes effect with the next run. To apply it now: papply fleet run';
  static override usage = [
    'fleet pin REF [FLAGS] [USER@]HOST[:PORT]...',
    'fleet pin --previous|--current [FLAGS] [USER@]HOST[:PORT]...',
  ];
  static override examples = [
    'papply fleet pin v1.4 --for 2h web1 web2',
    'papply fleet pin --previous --hosts hosts.txt',
    'papply fleet pin --current --until 2027-01-04 --hosts hosts.txt',
  ];
  static override strict = false;
  static override flags = {
    ...targetFlags,
    ref: Flags.string({ summary: 'The branch, tag or commit, in place of the first argument', helpValue: 'REF' }),
    previous: Flags.boolean({
      summary: 'Pin the hosts that have the newest commit to the good one before it, and the others where they are',
      exclusive: ['ref'],
    }),
    current: Flags.boolean({ summary: 'Pin each host to its current commit', exclusive: ['ref', 'previous'] }),
    ...termFlags('End the pin'),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetPin);
    const named = flags.previous || flags.current || flags.ref !== undefined;
    const hasHosts = (flags.hosts ?? flags.from ?? flags.all) !== undefined || filtersFrom(flags).length > 0;
    if (!named && argv.length < (hasHosts ? 1 : 2)) {
      throw usage(
        'Give a branch, tag or commit, --previous or --current, and then the hosts.',
        'See "papply fleet pin --help".',
      );
    }
    const leading = named ? [] : [String(argv.shift())];
    const { ref } = await requestFrom({ ref: flags.ref ?? leading[0] });
    const term = termFrom(flags);
    const job = ref === undefined ? (flags.previous ? pinPreviousJob : pinCurrentJob)(term) : pinJob(ref, term);
    await this.dispatch(argv, flags, {
      job,
      leading,
      slow: flags.current,
      text: flags.current ? fleetHoldText : fleetPinText,
    });
  }
}
