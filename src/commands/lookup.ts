import { Flags } from '@oclif/core';
import { textArg } from '../cli/flags.js';
import { QuestionCommand, questionFlags } from '../cli/question-command.js';
import { lookup, MERGES } from '../operator/review/lookup.js';
import { lookupJson, lookupText } from '../ui/lookup.js';

export default class Lookup extends QuestionCommand {
  static override summary = 'Show the value that a run would use for a Hiera key';
  static override description =
    "By default it uses this machine's facts and current release. It changes nothing, works during a run, and exits 1 if there is no such key.";
  static override usage = 'lookup KEY [FLAGS]';
  static override examples = ['papply lookup ntp::servers --explain', 'papply lookup ntp::servers --branch canary'];
  static override args = {
    key: textArg({ description: 'The key; use dots for a value inside a hash', required: true }),
  };
  static override flags = {
    ...questionFlags,
    explain: Flags.boolean({ summary: 'Also show the hierarchy levels that were tried' }),
    merge: Flags.option({ options: MERGES })({
      summary: 'The merge strategy, overriding the code and lookup_options',
    }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Lookup);
    await this.answer(
      flags,
      (options, io) => lookup({ key: args.key, merge: flags.merge }, options, io),
      (found) => {
        if (this.json || flags.explain || found.result)
          this.report(lookupJson(found), () => lookupText(found, flags.explain));
      },
    );
  }
}
