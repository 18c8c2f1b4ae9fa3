import { holdFlags, StateCommand } from '../cli/state-command.js';
import { unpin } from '../state/pin.js';
import { pinText } from '../ui/status.js';

export default class Unpin extends StateCommand {
  static override summary = 'End the pin, so that runs follow the usual branch again';
  static override examples = ['papply unpin'];
  static override flags = holdFlags;

  async run(): Promise<void> {
    const { flags } = await this.parse(Unpin);
    const { settings } = this.ownState(flags);
    const was = unpin(settings.paths);
    await this.announce(was && { kind: 'unpinned', from: flags['started-by'], ref: was.ref }, settings);
    const before = was?.ref ? ` It was pinned to ${pinText({ ...was, resumes: undefined })}.` : '';
    const earlier = was?.resumes ? `\nThe earlier pin has ended too: ${pinText(was.resumes)}.` : '';
    this.say({ pin: null, was }, was ? `Unpinned.${before}${earlier}` : 'This machine was not pinned.');
  }
}
