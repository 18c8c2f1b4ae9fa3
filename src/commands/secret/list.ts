import { identityFileFrom, identityFlag } from '../../cli/node-list-flags.js';
import { readFlags } from '../../cli/nodes-command.js';
import { fileFlag, SecretCommand } from '../../cli/secret-command.js';
import { listSecrets } from '../../operator/secrets/find.js';
import { EXIT } from '../../system/failure.js';
import { secretsText } from '../../ui/secrets.js';

export default class SecretList extends SecretCommand {
  static override summary = 'Show the secrets, and which of them must be changed';
  static override description =
    "It exits 1 if a value is damaged. With no admin's key, it checks only each value's form and group.";
  static override examples = ['papply secret list'];
  static override flags = {
    file: fileFlag('Only this data file (default: the whole checkout)'),
    ...readFlags,
    ...identityFlag,
  };
  protected override resultSoFar = { secrets: [] };

  async run(): Promise<void> {
    const { flags } = await this.parse(SecretList);
    const wanted = { file: flags.file, identityFile: identityFileFrom(flags) };
    const result = await this.reading(flags, (list, io) => listSecrets(wanted, list, io));
    this.report(result, () => secretsText(result.secrets, result.opened));
    if (result.secrets.some(({ problem }) => problem)) process.exitCode = EXIT.failed;
  }
}
