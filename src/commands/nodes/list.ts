import { claimFlags, claimsFrom } from '../../cli/claim-flags.js';
import { NodesCommand, readFlags } from '../../cli/nodes-command.js';
import { withUsualStore } from '../../cli/store-flags.js';
import { rosterOf } from '../../operator/nodes/roster.js';
import { EXIT } from '../../system/failure.js';
import { rosterText } from '../../ui/nodes.js';

export default class NodesList extends NodesCommand {
  static override summary = 'Show which machines are accepted, and which are waiting';
  static override description = 'It needs no private key. It exits 1 if it cannot get the key of a host that it asks.';
  static override usage = 'nodes list [--from STORE|--hosts FILE] [FLAGS]';
  static override examples = [
    'papply nodes list --from https://ops.example.com/check-ins/',
    'papply nodes list --hosts hosts.txt',
  ];
  static override flags = { ...readFlags, ...claimFlags };
  protected override resultSoFar = { nodes: [] };

  async run(): Promise<void> {
    const { flags: given } = await this.parse(NodesList);
    const flags = withUsualStore(given, given.hosts === undefined);
    const result = await this.withList(flags, async (list, io) => {
      const { claims, unanswered } = await claimsFrom(flags, io);
      return { branch: list.branch, commit: list.commit, nodes: rosterOf(list, claims), unanswered };
    });
    this.report(result, () => rosterText(result.nodes, (flags.from ?? flags.hosts) !== undefined));
    if (result.unanswered.length > 0) process.exitCode = EXIT.failed;
  }
}
