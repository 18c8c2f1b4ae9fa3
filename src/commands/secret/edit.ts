import { identityFileFrom, identityFlag, trustFlag } from '../../cli/node-list-flags.js';
import { readFlags } from '../../cli/nodes-command.js';
import { fileFlag, keyArg, SecretCommand } from '../../cli/secret-command.js';
import { editSecret } from '../../operator/secrets/edit.js';
import { parseKey } from '../../operator/secrets/key.js';

export default class SecretEdit extends SecretCommand {
  static override summary = "Change a secret's value in your editor";
  static override description = "It needs an admin's key. VISUAL or EDITOR names the editor.";
  static override examples = ['papply secret edit shop::tls.key'];
  static override args = keyArg;
  static override flags = { file: fileFlag(), ...readFlags, ...identityFlag, ...trustFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(SecretEdit);
    const wanted = { path: parseKey(args.key), file: flags.file, identityFile: identityFileFrom(flags) };
    const secret = await this.encrypting(flags, (newest, io) => editSecret(wanted, newest, io));
    const { key, file, group, changed } = secret;
    this.say(secret, changed ? `Set ${key} in ${file}, for the group ${group}.` : `${key} is unchanged.`);
  }
}
