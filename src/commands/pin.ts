import { Flags } from '@oclif/core';
import { forPinning, namedTarget, pinCurrent, previousTarget, subjectOf } from '../agent/pin.js';
import { jsonFlag } from '../cli/command.js';
import { termFlags, termFrom } from '../cli/expiry-flags.js';
import { PLACE_KEYS, settingFlags, textArg } from '../cli/flags.js';
import { runOptions } from '../cli/run-options.js';
import { startedByFlag } from '../cli/started-by.js';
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
    'A pin overrides flags, the classifier and the config file. It takes effect with the next run.';
  static override examples = [
    'papply pin canary --for 2h',
    'papply pin --previous',
    'papply pin --current --until 2027-01-04',
  ];
  static override args = { ref: textArg({ description: 'A branch, tag or commit' }) };
  static override flags = {
    ...settingFlags([...PLACE_KEYS, ...keysIn('credentials'), 'repo', 'offline', 'wait']),
    ...jsonFlag,
    ...startedByFlag,
    ...termFlags('End the pin'),
    previous: Flags.boolean({ summary: 'Pin it to the previous good commit of its branch' }),
    current: Flags.boolean({ summary: 'Pin this machine to its current commit' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Pin);
    const { ref } = args;
    if ([ref !== undefined, flags.previous, flags.current].filter(Boolean).length !== 1)
      throw usage('Give either a branch, tag or commit, or --previous, or --current.', 'See "papply pin --help".');
    const term = termFrom(flags);
    const resolved = this.ownState(flags);
    const { settings } = resolved;
    const all = runOptions(resolved);
    const options = { ...all, ...forPinning(all) };
    const [problem] =
      ref === undefined ? [] : parseLayer('flag', [{ key: 'ref', raw: ref, where: 'papply pin' }], '/').problems;
    if (problem) throw problem;
    const pinned = await withProgress({ json: this.json, debug: settings.debug }, async (io) => {
      if (flags.current) return pinCurrent(term, options, io);
      const target = ref === undefined ? previousTarget(options) : await namedTarget(ref, options, io);
      return writePin(settings.paths, target, term);
    });
    const { pin } = pinned;
    await this.announce({ kind: 'pinned', from: flags['started-by'], ref: pin.ref, until: pin.until }, settings);
    const reply = { ...pinned, subject: subjectOf(pin.commit, settings.paths) };
    this.say(reply, pinnedText(reply, flags.current));
  }
}
