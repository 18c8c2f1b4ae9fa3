import { Args, Flags } from '@oclif/core';
import { jsonFlag } from '../cli/command.js';
import { PLACE_KEYS, settingFlags } from '../cli/flags.js';
import { StateCommand } from '../cli/state-command.js';
import { findRun } from '../state/history/find.js';
import { showText } from '../ui/show.js';

export default class Show extends StateCommand {
  static override summary = 'Show one run with its changes, errors and log';
  static override examples = ['papply show', 'papply show --wait'];
  static override args = {
    id: Args.string({
      description: 'A run id, or its last four characters (default: the last run)',
      ignoreStdin: true,
    }),
  };
  static override flags = {
    ...settingFlags(PLACE_KEYS),
    ...jsonFlag,
    wait: Flags.boolean({ summary: 'If it is still running, wait for its end' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Show);
    const shown = await findRun(this.ownState(flags).settings.paths, args.id, flags.wait);
    const soFar = shown.running ? { outcome: null, exitCode: null, error: null } : {};
    this.report({ ...shown.record, ...soFar, running: shown.running, log: shown.log }, () => showText(shown));
  }
}
