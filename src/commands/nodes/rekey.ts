import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { rekey } from '../../operator/nodes/policy-edits.js';

export default class NodesRekey extends NodesCommand {
  static override summary = "Rotate groups' keys, or update the keys after a manual edit";
  static override description =
    'With no group, it only brings the keys into line with a node list that was edited or reverted by hand. Every command that changes the list does that too.';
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
