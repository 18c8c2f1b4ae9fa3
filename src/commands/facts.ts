import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { QUESTION_KEYS, settingFlags } from '../cli/flags.js';
import { allowUnsignedFlag, optionsWithFolder } from '../cli/folder.js';
import { ownFacts } from '../operator/review/facts.js';
import { withProgress } from '../ui/progress.js';
import { printJson } from '../ui/terminal.js';

export default class Facts extends PapplyCommand {
  static override summary = "Print this machine's facts and classes, as a run sees them";
  static override description =
    'It prints JSON, which --facts takes in "papply diff", "lookup" and "why". That can hold secrets. It waits for no lock, and changes nothing.';
  static override examples = ['papply facts', 'papply facts --branch canary'];
  static override flags = { ...settingFlags(QUESTION_KEYS), ...allowUnsignedFlag, ...jsonFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(Facts);
    const resolved = this.resolveStrictly(flags);
    const options = await optionsWithFolder(resolved, flags);
    const { debug } = resolved.settings;
    printJson(await withProgress({ debug, json: true }, (io) => ownFacts(options, io)));
  }
}
