import { resolve } from 'node:path';
import { Flags } from '@oclif/core';
import { textArg } from '../../cli/flags.js';
import { trustFlag } from '../../cli/node-list-flags.js';
import { readFlags } from '../../cli/nodes-command.js';
import { SecretCommand } from '../../cli/secret-command.js';
import { nameOf } from '../../operator/secrets/data-file.js';
import { importEyaml } from '../../operator/secrets/import.js';
import { plural } from '../../system/text/text.js';

const NEXT = `Commit it once every machine that reads the file is accepted.
The eyaml key still decrypts the old values in git's history.`;

export default class SecretImport extends SecretCommand {
  static override summary = "Convert an eyaml file's values, in place";
  static override description = 'Lookups return the same values as before. The rest of the file stays as it is.';
  static override usage = 'secret import FILE --group NAME [FLAGS]';
  static override examples = ['papply secret import data/roles/db.eyaml --group db --eyaml-key ~/keys/db.pem'];
  static override args = { file: textArg({ description: 'A data file', required: true }) };
  static override flags = {
    group: Flags.string({ summary: 'The group that can decrypt its values', helpValue: 'NAME', required: true }),
    'eyaml-key': Flags.string({
      summary: "eyaml's private key (default: keys/private_key.pkcs7.pem)",
      helpValue: 'FILE',
      default: 'keys/private_key.pkcs7.pem',
    }),
    ...readFlags,
    ...trustFlag,
  };
  protected override resultSoFar = { secrets: [] };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(SecretImport);
    const [file, { group }] = [resolve(args.file), flags];
    const keyFile = resolve(flags['eyaml-key']);
    const secrets = await this.encrypting({ ...flags, file }, (newest, io) =>
      importEyaml({ file, group, keyFile }, newest, io),
    );
    const done = `Converted ${plural(secrets.length, 'value')} in ${nameOf(file)}, for the group ${group}.\n${NEXT}`;
    this.say({ secrets }, secrets.length > 0 ? done : `${nameOf(file)} has no eyaml value.`);
  }
}
