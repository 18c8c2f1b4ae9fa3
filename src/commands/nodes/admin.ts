import { Flags } from '@oclif/core';
import { textArg } from '../../cli/flags.js';
import { identityFileFrom } from '../../cli/node-list-flags.js';
import { changeFlags, NodesCommand } from '../../cli/nodes-command.js';
import { fingerprintOf } from '../../node-list/signing.js';
import { adminKeyIn, checkName, removeAdmin, setAdmin } from '../../operator/nodes/policy-edits.js';
import { usage } from '../../system/failure.js';
import { entriesText } from '../../ui/nodes.js';
import { wrapped } from '../../ui/wrap.js';

export default class NodesAdmin extends NodesCommand {
  static override summary = 'Show the admins and your own key, or add or remove an admin';
  static override description =
    'An admin can decrypt every secret. With no arguments, it makes your key if you have none.';
  static override examples = [
    'papply nodes admin',
    'papply nodes admin NAME age1…',
    'papply nodes admin NAME --remove',
  ];
  static override args = {
    name: textArg({ description: "The admin's name" }),
    key: textArg({ description: 'Their public key, as this command shows it to them' }),
  };
  static override flags = {
    ...changeFlags,
    remove: Flags.boolean({ summary: 'Remove the admin. Every group gets a new key' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(NodesAdmin);
    const { name, key } = args;
    if (name !== undefined && (key === undefined) === Boolean(flags.remove)) {
      const edit = key === undefined ? removeAdmin(name) : setAdmin(checkName(name, 'an admin'), key);
      return this.change(flags, { prepare: () => edit });
    }
    if (name !== undefined || flags.remove)
      throw usage(
        'Give a name and a key, or a name and --remove.',
        'The new admin gets their key from "papply nodes admin".',
      );
    const result = await this.withList(flags, async ({ policy }) => ({
      admins: [...policy.admins].map(([name, key]) => ({ name, key })),
      ownKey: await adminKeyIn(identityFileFrom(flags)),
    }));
    const own = result.admins.find((admin) => admin.key === result.ownKey);
    const you = own
      ? `You are ${own.name}.`
      : `You are not an admin. To become one, ask one of them to run:\n  papply nodes admin YOUR-NAME ${result.ownKey}\nThey will be shown its fingerprint:\n  ${fingerprintOf(result.ownKey)}`;
    const rows = result.admins.map((admin) => [admin.name, admin.key]);
    this.report(result, () => `${entriesText(['ADMIN', 'KEY'], rows, '')}\n\n${wrapped(you)}`);
  }
}
