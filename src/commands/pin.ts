import { Args, Flags } from '@oclif/core';
import { forPinning, namedTarget, previousTarget, subjectOf } from '../agent/pin.js';
import { jsonFlag } from '../cli/command.js';
import { durationFlag, PLACE_KEYS, settingFlags } from '../cli/flags.js';
import { runOptions } from '../cli/run-options.js';
import { StateCommand } from '../cli/state-command.js';
import { parseLayer } from '../settings/layer.js';
import { keysIn } from '../settings/schema.js';
import { writePin } from '../state/pin.js';
import { usage } from '../system/failure.js';
import { withProgress } from '../ui/progress.js';
import { pinnedText } from '../ui/status.js';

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
    previous: Flags.boolean({ summary: 'Go back to the last good commit of the current branch' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Pin);
    if ((args.ref === undefined) !== Boolean(flags.previous))
      throw usage('Give either a branch, tag or commit, or --previous.', 'See "papply pin --help".');
    const resolved = this.ownState(flags);
    const { settings } = resolved;
    const options = forPinning(runOptions(resolved));
    const { ref } = args;
    const [problem] =
      ref === undefined ? [] : parseLayer('flag', [{ key: 'ref', raw: ref, where: 'papply pin' }], '/').problems;
    if (problem) throw problem;
    const target =
      ref === undefined
        ? previousTarget(options)
        : await withProgress({ json: this.json, debug: settings.debug }, (io) => namedTarget(ref, options, io));
    const pinned = await this.withStatus(settings, () => writePin(settings.paths, target, flags.for));
    const reply = { ...pinned, subject: subjectOf(target.commit, settings.paths) };
    // The fleet of 1.0.0 reads `was: null` as "nothing changed", so a first pin has no such field.
    this.report({ ...reply, was: reply.was ?? undefined }, () => pinnedText(reply));
  }
}
