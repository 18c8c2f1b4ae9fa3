import { Flags } from '@oclif/core';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { EXPORT_SECTIONS } from '../../node-list/policy.js';
import { editSection } from '../../operator/nodes/policy-edits.js';
import { usage } from '../../system/failure.js';
import { entriesText } from '../../ui/nodes.js';

export default class NodesPolicy extends NodesCommand {
  static override summary = 'Show or change the rules for exports and queries';
  static override description =
    'The sections "facts" and "resources" list what queries can use. "pinned" lists the facts that a machine may not change by itself. "branches" lists the branches that may export resources.';
  static override usage = 'nodes policy [SECTION VALUE...] [FLAGS]';
  static override examples = [
    'papply nodes policy facts role networking.ip',
    "papply nodes policy resources 'Class[Role::Db]'",
    'papply nodes policy branches canary --remove',
  ];
  static override strict = false;
  static override flags = {
    ...changeFlags,
    remove: Flags.boolean({ summary: 'Remove the values instead of adding them' }),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(NodesPolicy);
    const [name, ...values] = argv.map(String);
    const section = EXPORT_SECTIONS.find((each) => each === name);
    if (section && values.length > 0)
      return this.change(flags, {
        prepare: () => editSection(section, values, flags.remove),
        next: 'It takes effect with the next "papply nodes update".',
      });
    if (name !== undefined || flags.remove)
      throw usage('Name a section, and at least one value.', `The sections are ${EXPORT_SECTIONS.join(', ')}.`);
    const sections = await this.withList(flags, ({ policy }) =>
      EXPORT_SECTIONS.map((each) => [each, policy[each]] as const),
    );
    const rows = sections.map(([each, list]) => [each, list.join(' ') || '-']);
    this.report(Object.fromEntries(sections), () => entriesText(['SECTION', 'VALUES'], rows, ''));
  }
}
