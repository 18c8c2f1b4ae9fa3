import { Args } from '@oclif/core';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { checkCertnames, remove } from '../../operator/nodes/machine-edits.js';

export default class NodesRemove extends NodesCommand {
  static override summary = 'Shut machines out, and name the passwords to change';
  static override description =
    "Their groups get new keys, so they can open no later value. They also leave the store's views and promote.";
  static override examples = ['papply nodes remove db1.example.com'];
  static override strict = false;
  static override args = { name: Args.string({ description: 'A certname', required: true, ignoreStdin: true }) };
  static override flags = changeFlags;

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(NodesRemove);
    const names = checkCertnames(argv.map(String));
    await this.change(flags, { prepare: ({ emit }) => remove(names, emit), unchanged: 'That was removed already.' });
  }
}
