import { runIdArg, waitForEndFlag } from '../cli/flags.js';
import { StateCommand, stateFlags } from '../cli/state-command.js';
import { findRun } from '../state/history/find.js';
import { showText } from '../ui/show.js';

export default class Show extends StateCommand {
  static override summary = 'Show one run with its changes, errors and log';
  static override examples = ['papply show', 'papply show --wait'];
  static override args = runIdArg;
  static override flags = { ...stateFlags, ...waitForEndFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Show);
    const shown = await findRun(this.ownState(flags).settings.paths, args.id, flags.wait);
    const soFar = shown.running ? { outcome: null, exitCode: null, error: null } : {};
    this.report({ ...shown.record, ...soFar, running: shown.running, log: shown.log }, () => showText(shown));
  }
}
