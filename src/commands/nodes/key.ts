import { ownKey } from '../../agent/own-key.js';
import { jsonFlag, PapplyCommand } from '../../cli/command.js';
import { PLACE_KEYS, settingFlags } from '../../cli/flags.js';
import { runOptions } from '../../cli/run-options.js';
import { withProgress } from '../../ui/progress.js';
import { table } from '../../ui/table.js';

export default class NodesKey extends PapplyCommand {
  static override summary = "Show this machine's key and fingerprint";
  static override description = 'It makes the key if there is none. The private key is never printed.';
  static override examples = ['papply nodes key'];
  static override flags = { ...settingFlags([...PLACE_KEYS, 'certname']), ...jsonFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(NodesKey);
    const resolved = this.resolveStrictly(flags);
    const own = await withProgress({ json: true, debug: resolved.settings.debug }, (io) =>
      ownKey(runOptions(resolved), io),
    );
    this.report(own, () =>
      table(
        [
          ['Certname', own.certname],
          ['Fingerprint', own.fingerprint],
          ['Key', own.key],
        ],
        Number.POSITIVE_INFINITY,
      ),
    );
  }
}
