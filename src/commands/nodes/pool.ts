import { resolve } from 'node:path';
import { Flags } from '@oclif/core';
import { REPEATED } from '../../cli/flags.js';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { checkName, checkPatterns, removePool, requireEntry, setPool } from '../../operator/nodes/policy-edits.js';
import { usage } from '../../system/failure.js';
import { entriesText } from '../../ui/nodes.js';

export default class NodesPool extends NodesCommand {
  static override summary = 'Show the pools, or set one up for autoscaled machines';
  static override description =
    "A pool's machines share one key, and need not be accepted one by one. Give them the key as key-file, from your cloud's secret store.";
  static override usage = 'nodes pool [NAME] [PATTERN...] [FLAGS]';
  static override examples = [
    "papply nodes pool workers 'worker-*' --group web --key-file ~/workers.key",
    'papply nodes pool workers --replace --key-file ~/workers-2.key',
  ];
  static override strict = false;
  static override flags = {
    ...changeFlags,
    group: Flags.string({
      summary: 'A group whose secrets the pool gets; repeat for more',
      helpValue: 'NAME',
      ...REPEATED,
    }),
    'key-file': Flags.string({ summary: "The pool's private key, which is made if it is missing", helpValue: 'FILE' }),
    replace: Flags.boolean({ summary: 'Switch to a new key, and revoke the old one', dependsOn: ['key-file'] }),
    remove: Flags.boolean({ summary: 'Remove the pool, and revoke its key', exclusive: ['group', 'key-file'] }),
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(NodesPool);
    const [name, ...patterns] = argv.map(String);
    const { group: groups = [], replace, remove } = flags;
    const keyFile = flags['key-file'] && resolve(flags['key-file']);
    if (remove || keyFile || groups.length + patterns.length > 0) {
      if (!name || (remove && patterns.length > 0)) throw usage('Name one pool.');
      const change = { patterns: checkPatterns(patterns), groups, keyFile, replace };
      const edit = remove ? removePool(name) : setPool(checkName(name, 'a pool'), change);
      const next =
        keyFile && `Put ${keyFile} into your cloud's secret store, and then delete it here. Never commit it.`;
      return this.change(flags, { prepare: () => edit, next });
    }
    const pools = await this.withList(flags, (list) => {
      if (name !== undefined) requireEntry(list, 'pools', name);
      return [...list.policy.pools]
        .filter(([each]) => each === (name ?? each))
        .map(([each, pool]) => ({ name: each, ...pool }));
    });
    const rows = pools.map((pool) => [pool.name, pool.patterns.join(' '), pool.groups.join(', ') || '-']);
    this.report({ pools }, () => entriesText(['POOL', 'PATTERNS', 'GROUPS'], rows, 'There is no pool.'));
  }
}
