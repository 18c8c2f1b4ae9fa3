import { fetchRelease } from '../agent/fetch.js';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { SOURCE_KEYS, settingFlags } from '../cli/flags.js';
import { runOptions } from '../cli/run-options.js';
import { withProgress } from '../ui/progress.js';

export default class Fetch extends PapplyCommand {
  static override summary = 'Fetch and prepare a commit without applying it';
  static override description = 'Prints the folder of the release. "papply run --offline" can then apply it.';
  static override examples = ['papply fetch', 'papply fetch --branch canary --json'];
  static override flags = { ...settingFlags(SOURCE_KEYS.filter((key) => key !== 'dir')), ...jsonFlag };

  async run(): Promise<void> {
    const resolved = this.resolveStrictly((await this.parse(Fetch)).flags);
    const { settings } = resolved;
    const fetched = await withProgress({ ...settings, json: this.json }, (io) =>
      fetchRelease(runOptions(resolved), io),
    );
    if (this.json || !settings.quiet) this.report(fetched, () => fetched.dir);
  }
}
