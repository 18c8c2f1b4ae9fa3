import { holdFlags, StateCommand } from '../cli/state-command.js';
import { enable } from '../state/disable.js';
import { disabledText } from '../ui/status.js';

export default class Enable extends StateCommand {
  static override summary = 'Resume runs on this machine';
  static override examples = ['papply enable'];
  static override flags = holdFlags;

  async run(): Promise<void> {
    const { flags } = await this.parse(Enable);
    const { settings } = this.ownState(flags);
    const files = await this.agentFiles(settings);
    const was = enable(files.agent_disabled_lockfile, settings.paths);
    await this.announce(was && { kind: 'enabled', from: flags['started-by'] }, settings, files);
    this.say(
      { disabled: null, was },
      was ? `Runs are enabled. They were disabled: ${disabledText(was)}.` : 'Runs were already enabled.',
    );
  }
}
