import { Flags } from '@oclif/core';
import { jsonFlag } from '../cli/command.js';
import { PLACE_KEYS, settingFlags } from '../cli/flags.js';
import { StateCommand } from '../cli/state-command.js';
import { pastRuns } from '../state/history/find.js';
import { historyText } from '../ui/run.js';

export default class History extends StateCommand {
  static override summary = 'List past runs, newest first';
  static override examples = ['papply history', 'papply history --all --limit 5', 'papply history --json'];
  static override flags = {
    ...settingFlags(PLACE_KEYS),
    ...jsonFlag,
    all: Flags.boolean({ summary: 'Include recent skipped, busy and disabled attempts' }),
    limit: Flags.integer({
      char: 'n',
      min: 1,
      summary: 'How many to list (default: 20, or all with --json)',
      helpValue: 'N',
    }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(History);
    const records = pastRuns(this.ownState(flags).settings.paths, {
      all: flags.all,
      limit: flags.limit ?? (this.json ? undefined : 20),
    });
    this.report(records, () => historyText(records));
  }
}
