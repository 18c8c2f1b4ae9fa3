import { jsonFlag } from '../cli/command.js';
import { PLACE_KEYS, settingFlags } from '../cli/flags.js';
import { startedByFlag } from '../cli/started-by.js';
import { StateCommand } from '../cli/state-command.js';
import { enable } from '../state/disable.js';
import { disabledText } from '../ui/status.js';

export default class Enable extends StateCommand {
  static override summary = 'Resume runs on this machine';
  static override examples = ['papply enable'];
  static override flags = { ...settingFlags(PLACE_KEYS), ...jsonFlag, ...startedByFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(Enable);
    const { settings } = this.ownState(flags);
    const was = await this.withAgentFiles(
      settings,
      (paths) => enable(paths.agent_disabled_lockfile),
      (ended) => ended && { kind: 'enabled', from: flags['started-by'] },
    );
    this.say(
      { disabled: null, was },
      was ? `Runs are enabled. They were disabled: ${disabledText(was)}.` : 'Runs were already enabled.',
    );
  }
}
