import { userInfo } from 'node:os';
import { Flags } from '@oclif/core';
import { REPEATED } from '../../cli/flags.js';
import { identityFileFrom, listOptionsFrom } from '../../cli/node-list-flags.js';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { DEFAULT_BRANCH } from '../../node-list/list.js';
import { checkName, checkPatterns, newList, setGroups } from '../../operator/nodes/policy-edits.js';
import { orUndefined } from '../../system/best-effort.js';
import { usage } from '../../system/failure.js';

function groupsIn(given: readonly string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const text of given) {
    const [name = '', patterns] = text.split(/=(.*)/s);
    if (!patterns) throw usage('--group takes NAME=PATTERN.', "Write it as: --group db='db*'");
    groups.set(checkName(name, 'a group'), checkPatterns([...(groups.get(name) ?? []), ...patterns.split(',')]));
  }
  return groups;
}

export default class NodesInit extends NodesCommand {
  static override summary = 'Create the node list, with you as its admin';
  static override description =
    "It pushes a new branch to the control repository, and makes your admin's key if you have none.";
  static override examples = ["papply nodes init --group db='db*' --group all='*'"];
  static override flags = {
    ...changeFlags,
    group: Flags.string({
      summary: 'A group, and the certnames in it',
      helpValue: 'NAME=PATTERN',
      ...REPEATED,
    }),
    admin: Flags.string({ summary: 'Your name on the list (default: your login)', helpValue: 'NAME' }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(NodesInit);
    const groups = groupsIn(flags.group ?? []);
    const login = orUndefined(() => userInfo().username)
      ?.toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-');
    const identityFile = identityFileFrom(flags);
    const next = [
      `Your key is ${identityFile}. Back it up, or add a second admin: with no admin's key, no machine can be accepted.`,
      `Next, put "nodes: ${listOptionsFrom(flags).nodes ?? DEFAULT_BRANCH}" in each machine's config.`,
      'Once they have run, see which are waiting: papply nodes list --from STORE',
    ];
    await this.change(flags, {
      start: newList(checkName(flags.admin ?? login ?? 'admin', 'an admin'), identityFile),
      prepare: () => setGroups(groups, 'Begin the node list'),
      next: next.join('\n'),
    });
  }
}
