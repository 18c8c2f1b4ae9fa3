import { textArg } from '../../cli/flags.js';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { checkCertnames, rename } from '../../operator/nodes/machine-edits.js';

export default class NodesRename extends NodesCommand {
  static override summary = "Move a machine's key to its new certname";
  static override description =
    'It gets the groups of its new name. No password has to change, unless it loses a group.';
  static override examples = ['papply nodes rename db1.example.com db1.eu.example.com'];
  static override args = {
    old: textArg({ description: 'The old certname', required: true }),
    new: textArg({ description: 'The new certname', required: true }),
  };
  static override flags = changeFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(NodesRename);
    const [from = '', to = from] = checkCertnames([args.old, args.new]);
    await this.change(flags, { prepare: () => rename(from, to) });
  }
}
