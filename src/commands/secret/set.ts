import { Flags } from '@oclif/core';
import { trustFlag } from '../../cli/node-list-flags.js';
import { readFlags } from '../../cli/nodes-command.js';
import { fileFlag, keyArg, SecretCommand } from '../../cli/secret-command.js';
import { readSecret } from '../../cli/secret-input.js';
import { parseKey } from '../../operator/secrets/key.js';
import { setSecret } from '../../operator/secrets/set.js';
import { usage } from '../../system/failure.js';

export default class SecretSet extends SecretCommand {
  static override summary = 'Encrypt a value for a group, in a Hiera file';
  static override description =
    'It asks for the value, or reads it from stdin. It needs no private key, and the rest of the file stays as it is.';
  static override usage = 'secret set KEY [FLAGS]';
  static override examples = [
    'papply secret set shop::db_password --group db',
    'papply secret set shop::tls.key --group web --file data/web.yaml < shop.key',
  ];
  /** oclif would repeat a stray argument, which may be the password. */
  static override strict = false;
  static override args = keyArg;
  static override flags = {
    group: Flags.string({
      summary: "The group that can decrypt it (default: the old value's group)",
      helpValue: 'NAME',
    }),
    file: fileFlag('The data file (default: the one that has the secret, or data/secrets.yaml)'),
    'keep-newline': Flags.boolean({ summary: 'Keep the final newline of a one-line value from stdin' }),
    ...readFlags,
    ...trustFlag,
  };

  async run(): Promise<void> {
    const { args, argv, flags } = await this.parse(SecretSet);
    if (argv.length > 1 || /^[^"']*=/.test(args.key)) {
      const hint = "It would stay in the shell's history. Give only the key, and type the value or send it to stdin.";
      throw usage('The value cannot be an argument.', hint);
    }
    const wanted = { path: parseKey(args.key), file: flags.file, group: flags.group };
    const secret = await this.encrypting(flags, (newest, io) =>
      setSecret({ ...wanted, read: () => readSecret(args.key, flags['keep-newline'], io) }, newest, io),
    );
    this.say(
      secret,
      `Set ${secret.key} in ${secret.file}, for the group ${secret.group}. Commit it like any other change.`,
    );
  }
}
