import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { rekey } from '../../operator/nodes/policy-edits.js';

export default class NodesRekey extends NodesCommand {
  static override summary = 'Give groups new keys, or follow up an edit by hand';
  static override description =
    'With no group, it only hands out the keys that an edit or a revert of the list calls for. Every other change of the list does that too.';
  static override usage = 'nodes rekey [GROUP...] [FLAGS]';
  static override examples = ['papply nodes rekey', 'papply nodes rekey db'];
  static override strict = false;
  static override flags = changeFlags;

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(NodesRekey);
    await this.change(flags, {
      prepare: () => rekey(argv.map(String)),
      unchanged: 'Nobody has edited the list by hand. To give a group a new key, name it.',
    });
  }
}
