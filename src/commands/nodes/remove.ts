import { Args } from '@oclif/core';
import { claimsFrom } from '../../cli/claim-flags.js';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { storeFlags } from '../../cli/store-flags.js';
import { checkCertnames, remove } from '../../operator/nodes/machine-edits.js';

export default class NodesRemove extends NodesCommand {
  static override summary = 'Shut machines out, and name the passwords to change';
  static override description =
    "Their groups get new keys, so they can open no later value. They also leave the store's views and promote.";
  static override examples = ['papply nodes remove db1.example.com'];
  static override strict = false;
  static override args = { name: Args.string({ description: 'A certname', required: true, ignoreStdin: true }) };
  static override flags = {
    ...changeFlags,
    ...storeFlags,
    from: { ...storeFlags.from, summary: 'Also take a name that has only checked in there' },
  };

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(NodesRemove);
    const names = checkCertnames(argv.map(String));
    await this.change(flags, {
      prepare: async (io) => remove(names, (await claimsFrom(flags, io)).claims, io.emit),
      unchanged: 'That was removed already.',
    });
  }
}
