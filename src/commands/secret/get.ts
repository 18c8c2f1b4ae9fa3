import { stringify } from 'yaml';
import { identityFileFrom, identityFlag } from '../../cli/node-list-flags.js';
import { readFlags } from '../../cli/nodes-command.js';
import { fileFlag, keyArg, SecretCommand } from '../../cli/secret-command.js';
import { nameOf } from '../../operator/secrets/data-file.js';
import { findEncrypted, opened } from '../../operator/secrets/get.js';
import { parseKey } from '../../operator/secrets/key.js';
import { printJson } from '../../ui/terminal.js';

export default class SecretGet extends SecretCommand {
  static override summary = "Print a secret's value";
  static override description = "It needs an admin's key. A hash or an array is printed as YAML.";
  static override examples = ['papply secret get shop::db_password', 'papply secret get shop::tls.key > shop.key'];
  static override args = keyArg;
  static override flags = { file: fileFlag(), ...readFlags, ...identityFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(SecretGet);
    const path = parseKey(args.key);
    const result = await this.reading(flags, async (list, io) => {
      const found = await findEncrypted(path, flags.file, io);
      const [key, file] = [args.key, nameOf(found.file)];
      return { key, file, value: await opened(found.value, `${key} in ${file}`, list, identityFileFrom(flags)) };
    });
    if (this.json) return printJson(result);
    const { value } = result;
    const text = typeof value === 'string' ? value : stringify(value, { version: '1.1', lineWidth: 0 });
    process.stdout.write(process.stdout.isTTY && !text.endsWith('\n') ? `${text}\n` : text);
  }
}
