import { Args, Flags } from '@oclif/core';
import { QuestionCommand, questionFlags } from '../cli/question-command.js';
import { lookup, MERGES } from '../operator/review/lookup.js';
import { lookupJson, lookupText } from '../ui/lookup.js';

export default class Lookup extends QuestionCommand {
  static override summary = 'Show the value that a run would use for a Hiera key';
  static override description =
    'It asks about this machine and its current release, unless flags name others. It waits for no lock, changes nothing, and exits 1 if there is no such key.';
  static override usage = 'lookup KEY [FLAGS]';
  static override examples = ['papply lookup ntp::servers --explain', 'papply lookup ntp::servers --branch canary'];
  static override args = {
    key: Args.string({ description: 'The key; a dot leads into a hash', required: true, ignoreStdin: true }),
  };
  static override flags = {
    ...questionFlags,
    explain: Flags.boolean({ summary: 'Also show the levels that were tried' }),
    merge: Flags.option({ options: MERGES })({
      summary: 'Merge in this way, whatever the code and lookup_options say',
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
