import { Args, Flags } from '@oclif/core';
import { checkPinTarget, previousCommit } from '../agent/pin.js';
import { durationFlag, PLACE_KEYS, settingFlags } from '../settings/flags.js';
import { parseLayer } from '../settings/layer.js';
import { keysIn } from '../settings/schema.js';
import { writePin } from '../state/pin.js';
import { usage } from '../system/failure.js';
import { jsonFlag } from '../ui/command.js';
import { withProgress } from '../ui/progress.js';
import { StateCommand } from '../ui/state-command.js';
import { pinText } from '../ui/status.js';

export default class Pin extends StateCommand {
  static override summary = 'Keep this machine on a branch, tag or commit';
  static override description =
    'A pin outranks flags, the classifier and the config file. It takes effect with the next run.';
  static override examples = ['papply pin canary --for 2h', 'papply pin --previous'];
  static override args = { ref: Args.string({ description: 'A branch, tag or commit', ignoreStdin: true }) };
  static override flags = {
    ...settingFlags([...PLACE_KEYS, ...keysIn('credentials'), 'repo', 'offline']),
    ...jsonFlag,
    for: durationFlag({ summary: 'End the pin after this long' }),
    previous: Flags.boolean({ summary: 'Go back to the commit that was applied before the current one' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Pin);
    if ((args.ref === undefined) !== Boolean(flags.previous))
      throw usage('Give either a branch, tag or commit, or --previous.', 'See "papply pin --help".');
    const settings = this.ownState(flags);
    const ref = args.ref ?? previousCommit(settings.paths);
    const [problem] = parseLayer('flag', [{ key: 'ref', raw: ref, where: 'papply pin' }], '/').problems;
    if (problem) throw problem;
    await withProgress({ json: this.json, debug: settings.debug }, (io) => checkPinTarget(ref, settings, io));
    const pin = await this.withStatus(settings, () => writePin(settings.paths, ref, flags.for));
    this.report({ pin }, () => `Pinned to ${pinText(pin)}.\nThe next run applies it. To do that now: papply run`);
  }
}
