import { Flags } from '@oclif/core';
import { commitArgument } from '../../cli/commit-argument.js';
import { overruleFlag } from '../../cli/flags.js';
import { FleetCommand } from '../../cli/fleet-command.js';
import { requestFrom, targetFlags, waitFlag } from '../../cli/fleet-flags.js';
import { rollbackJob } from '../../operator/fleet/jobs/rollback.js';
import type { HostResult } from '../../operator/fleet/result.js';
import { fleetRollbackText } from '../../ui/fleet/tables.js';
import { REVERT_ADVICE } from '../../ui/rollback.js';
import { wrapped } from '../../ui/wrap.js';

export default class FleetRollback extends FleetCommand {
  static override summary = 'Reject a commit, and roll back the hosts that have it';
  static override description =
    'A host that is on the commit, or on a later one that includes it, at once applies its last good release from before it. The other hosts only reject it. A host needs the git server unless it is on exactly that commit.';
  static override usage = 'fleet rollback COMMIT [FLAGS] [USER@]HOST[:PORT]...';
  static override examples = ['papply fleet rollback 0b6e4a1 --reason "It stops nginx" --hosts hosts.txt'];
  static override strict = false;
  static override flags = {
    ...targetFlags,
    ...waitFlag,
    reason: Flags.string({ summary: 'The reason, shown in the status', helpValue: 'TEXT' }),
    'ignore-disabled': overruleFlag('Also roll back hosts whose runs are disabled'),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(FleetRollback);
    const commit = commitArgument(argv.shift(), 'Give the commit to reject, and then the hosts.');
    const { wait } = await requestFrom({ wait: flags.wait });
    const job = rollbackJob({ commit, reason: flags.reason, ignoreDisabled: flags['ignore-disabled'], wait });
    const text = (results: readonly HostResult[]): string =>
      `${fleetRollbackText(commit, results)}\n${wrapped(REVERT_ADVICE)}`;
    await this.dispatch(argv, flags, { job, leading: [commit], slow: true, text });
  }
}
