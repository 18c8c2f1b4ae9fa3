import { readFlags } from '../../cli/nodes-command.js';
import { fileFlag, SecretCommand } from '../../cli/secret-command.js';
import { listSecrets } from '../../operator/secrets/find.js';
import { EXIT } from '../../system/failure.js';
import { secretsText } from '../../ui/secrets.js';

export default class SecretList extends SecretCommand {
  static override summary = 'Show the secrets, and which of them must be changed';
  static override description = 'It needs no private key. It exits 1 if a value is damaged, or is for an unknown key.';
  static override examples = ['papply secret list'];
  static override flags = { file: fileFlag('Only this data file (default: the whole checkout)'), ...readFlags };
  protected override resultSoFar = { secrets: [] };

  async run(): Promise<void> {
    const { flags } = await this.parse(SecretList);
    const secrets = await this.withList(flags, (list, io) => listSecrets(flags.file, list, io));
    this.report({ secrets }, () => secretsText(secrets));
    if (secrets.some(({ problem }) => problem)) process.exitCode = EXIT.failed;
  }
}
