import { Flags } from '@oclif/core';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { QUESTION_KEYS, settingFlags, textArg } from '../cli/flags.js';
import { allowUnsignedFlag, optionsWithFolder } from '../cli/folder.js';
import { factNamed, ownFacts, ownSignedFacts } from '../operator/review/facts.js';
import { withProgress } from '../ui/progress.js';
import { printJson } from '../ui/terminal.js';

export default class Facts extends PapplyCommand {
  static override summary = "Print this machine's facts and classes, as a run sees them";
  static override description =
    'It prints JSON for the --facts flag of "papply diff", "lookup" and "why". The output can contain secrets. It changes nothing, and works during a run.';
  static override usage = 'facts [NAME] [FLAGS]';
  static override examples = ['papply facts', 'papply facts os.release.major', 'papply facts --branch canary'];
  static override args = {
    name: textArg({ description: 'Print only this fact; use dots for a nested one' }),
  };
  static override flags = {
    ...settingFlags(QUESTION_KEYS),
    ...allowUnsignedFlag,
    ...jsonFlag,
    // For papply itself: `nodes update --hosts`.
    signed: Flags.boolean({ hidden: true }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Facts);
    const resolved = this.resolveStrictly(flags);
    const options = await optionsWithFolder(resolved, flags);
    const { debug } = resolved.settings;
    if (flags.signed) return printJson(await withProgress({ debug, json: true }, (io) => ownSignedFacts(options, io)));
    const node = await withProgress({ debug, json: true }, (io) => ownFacts(options, io));
    if (args.name === undefined) return printJson(node);
    const value = factNamed(args.name, node.facts);
    this.report({ [args.name]: value }, () => (typeof value === 'string' ? value : JSON.stringify(value, null, 2)));
  }
}
