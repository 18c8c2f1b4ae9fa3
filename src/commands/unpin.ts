import { jsonFlag } from '../cli/command.js';
import { PLACE_KEYS, settingFlags } from '../cli/flags.js';
import { StateCommand } from '../cli/state-command.js';
import { unpin } from '../state/pin.js';
import { pinText } from '../ui/status.js';

export default class Unpin extends StateCommand {
  static override summary = 'End the pin, so that runs follow the usual branch again';
  static override examples = ['papply unpin'];
  static override flags = { ...settingFlags(PLACE_KEYS), ...jsonFlag };

  async run(): Promise<void> {
    const { settings } = this.ownState((await this.parse(Unpin)).flags);
    const was = await this.withStatus(settings, () => unpin(settings.paths));
    this.report({ pin: null, was }, () =>
      was ? `Unpinned${was.ref ? ` from ${pinText(was)}` : ''}.` : 'This machine was not pinned.',
    );
  }
}
