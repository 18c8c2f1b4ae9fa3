import { Flags } from '@oclif/core';
import { claimFlags, claimsFrom } from '../../cli/claim-flags.js';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { GIVE_A_STORE_OR_HOSTS, withUsualStore } from '../../cli/store-flags.js';
import { NODE_KEY } from '../../node-list/signing.js';
import { accept, checkCertnames } from '../../operator/nodes/machine-edits.js';
import { usage } from '../../system/failure.js';

export default class NodesAccept extends NodesCommand {
  static override summary = "Accept machines, so that they can decrypt their groups' secrets";
  static override description =
    'It shows each machine\'s fingerprint and groups, and asks before it pushes. Compare the fingerprint with what bootstrap or "papply nodes key" printed there.';
  static override usage = 'nodes accept NAME...|--all --from STORE|--hosts FILE|--key KEY [FLAGS]';
  static override examples = [
    'papply nodes accept db1.example.com --from https://ops.example.com/check-ins/',
    'papply nodes accept db1.example.com --replace --from /srv/papply/check-ins',
    'papply nodes accept --all --hosts hosts.txt',
  ];
  static override strict = false;
  static override flags = {
    ...changeFlags,
    ...claimFlags,
    all: Flags.boolean({
      summary: 'Accept every new machine that is waiting',
      exclusive: ['replace', 'fingerprint', 'key'],
    }),
    replace: Flags.boolean({ summary: "Accept a reinstalled machine's new key, and revoke the old one" }),
    fingerprint: Flags.string({ summary: 'Accept only the key that has this fingerprint', helpValue: 'SHA256:…' }),
    key: Flags.string({
      summary: 'Accept this key, as "papply nodes key" prints it',
      helpValue: 'KEY',
      exclusive: ['from', 'hosts'],
    }),
  };

  async run(): Promise<void> {
    const { argv, flags: given } = await this.parse(NodesAccept);
    const flags = withUsualStore(given, (given.hosts ?? given.key) === undefined);
    const { all, replace, key } = flags;
    const names = checkCertnames(argv.map(String));
    const fingerprint = flags.fingerprint?.replace(/^(SHA256:)?/, 'SHA256:');
    if (all ? names.length > 0 : names.length === 0)
      throw usage(
        'Name the machines to accept, or give --all.',
        '"papply nodes list" shows which machines are waiting.',
      );
    if ((fingerprint ?? key) !== undefined && names.length > 1)
      throw usage('A key or a fingerprint belongs to only one machine.', 'Accept them one at a time.');
    if ((flags.from ?? flags.hosts ?? key) === undefined)
      throw usage('papply needs to know where to find their keys.', GIVE_A_STORE_OR_HOSTS);
    if (key !== undefined && !NODE_KEY.test(key))
      throw usage(
        "--key: that is not a machine's public key.",
        'Run "papply nodes key" on the machine, and copy the whole key.',
      );
    await this.change(flags, {
      async prepare(io) {
        const claims = key ? names.map((certname) => ({ certname, key })) : (await claimsFrom(flags, io)).claims;
        return accept({ names, claims, replace, fingerprint }, io.emit);
      },
      unchanged: all ? 'No new machine is waiting.' : 'Already accepted.',
      next: 'Each machine gets its keys with its next run.',
    });
  }
}
