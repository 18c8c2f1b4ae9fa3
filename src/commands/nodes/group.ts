import { Flags } from '@oclif/core';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { checkName, checkPatterns, removeGroup, requireEntry, setGroups } from '../../operator/nodes/policy-edits.js';
import { usage } from '../../system/failure.js';
import { clip, someOf } from '../../system/text/text.js';
import { entriesText } from '../../ui/nodes.js';

export default class NodesGroup extends NodesCommand {
  static override summary = 'Show the groups, or set which certnames are in one';
  static override description =
    "The patterns replace the group's old ones. Accepted machines join or leave the group at once.";
  static override usage = 'nodes group [NAME] [PATTERN...] [FLAGS]';
  static override examples = [
    'papply nodes group',
    "papply nodes group db 'db*' 'pg[0-9]*'",
    'papply nodes group db --remove',
  ];
  static override strict = false;
  static override flags = {
    ...changeFlags,
    remove: Flags.boolean({ summary: 'Remove the group from every machine. Admins keep its keys' }),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(NodesGroup);
    const [name, ...patterns] = argv.map(String);
    if (flags.remove) {
      if (!name || patterns.length > 0) throw usage('--remove takes the name of one group.');
      return this.change(flags, { prepare: () => removeGroup(name) });
    }
    if (name !== undefined && patterns.length > 0) {
      const groups = new Map([[checkName(name, 'a group'), checkPatterns(patterns)]]);
      return this.change(flags, {
        prepare: () => setGroups(groups, clip(`Set the group ${name} to ${patterns.join(' ')}`, 200)),
      });
    }
    const groups = await this.withList(flags, (list) => {
      if (name !== undefined) requireEntry(list, 'groups', name);
      return [...list.policy.groups]
        .filter(([each]) => each === (name ?? each))
        .map(([each, patterns]) => {
          const { publicKeys = [], readers = [] } = list.groups.get(each) ?? {};
          return {
            name: each,
            patterns,
            key: publicKeys.length,
            members: [...readers].filter((reader) => !reader.startsWith('admins/')),
          };
        });
    });
    const rows = groups.map((group) => [
      group.name,
      group.patterns.join(' '),
      someOf(group.members, name ? group.members.length : 3) || '-',
    ]);
    this.report({ groups }, () =>
      entriesText(
        ['GROUP', 'PATTERNS', 'MEMBERS'],
        rows,
        'There is no group yet. To add one: papply nodes group NAME PATTERN',
      ),
    );
  }
}
