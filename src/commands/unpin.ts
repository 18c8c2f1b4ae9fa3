import { jsonFlag } from '../cli/command.js';
import { PLACE_KEYS, settingFlags } from '../cli/flags.js';
import { startedByFlag } from '../cli/started-by.js';
import { StateCommand } from '../cli/state-command.js';
import { unpin } from '../state/pin.js';
import { pinText } from '../ui/status.js';

export default class Unpin extends StateCommand {
  static override summary = 'End the pin, so that runs follow the usual branch again';
  static override examples = ['papply unpin'];
  static override flags = { ...settingFlags(PLACE_KEYS), ...jsonFlag, ...startedByFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(Unpin);
    const { settings } = this.ownState(flags);
    const was = await this.withStatus(
      settings,
      () => unpin(settings.paths),
      (ended) => ended && { kind: 'unpinned', from: flags['started-by'], ref: ended.ref },
    );
    const before = was?.ref ? ` It was pinned to ${pinText({ ...was, resumes: undefined })}.` : '';
    const earlier = was?.resumes ? `\nThe earlier pin has ended too: ${pinText(was.resumes)}.` : '';
    this.say({ pin: null, was }, was ? `Unpinned.${before}${earlier}` : 'This machine was not pinned.');
  }
}
