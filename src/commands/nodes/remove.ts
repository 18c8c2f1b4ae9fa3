import { claimsFrom } from '../../cli/claim-flags.js';
import { textArg } from '../../cli/flags.js';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { storeFlags, withUsualStore } from '../../cli/store-flags.js';
import { checkCertnames, remove } from '../../operator/nodes/machine-edits.js';
import { messageOf } from '../../system/failure.js';

export default class NodesRemove extends NodesCommand {
  static override summary = 'Revoke machines, and list the passwords to change';
  static override description =
    'Their groups get new keys, so they cannot decrypt any secret set later. The fleet commands and promote then ignore their check-ins.';
  static override examples = ['papply nodes remove db1.example.com'];
  static override strict = false;
  static override args = { name: textArg({ description: 'A certname', required: true }) };
  static override flags = {
    ...changeFlags,
    ...storeFlags,
    from: { ...storeFlags.from, summary: 'Also remove machines that checked in to this store but were never accepted' },
  };

  async run(): Promise<void> {
    const { argv, flags: given } = await this.parse(NodesRemove);
    const flags = withUsualStore(given, true);
    const names = checkCertnames(argv.map(String));
    await this.change(flags, {
      async prepare(io) {
        // A store that nobody asked for must not keep a machine from being shut out.
        const found = await claimsFrom(flags, io).catch((error: unknown) => {
          if (given.from !== undefined || io.signal.aborted) throw error;
          io.emit('warning', `Continuing without the store. ${messageOf(error)}`);
        });
        return remove(names, found?.claims ?? [], io.emit);
      },
      unchanged: 'Already removed.',
    });
  }
}
