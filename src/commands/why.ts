import { Args } from '@oclif/core';
import { QuestionCommand, questionFlags } from '../cli/question-command.js';
import { why } from '../operator/review/why.js';
import { whyText } from '../ui/why.js';

export default class Why extends QuestionCommand {
  static override summary = 'Show how a resource comes to be in the catalog';
  static override description =
    'It asks about this machine and its current release, unless flags name others. It waits for no lock, changes nothing, and exits 1 if there is no such resource.';
  static override usage = 'why RESOURCE [FLAGS]';
  static override examples = ['papply why /etc/motd', "papply why 'Service[nginx]' --branch canary"];
  static override args = {
    resource: Args.string({ description: 'Type[title], a path, or a title', required: true, ignoreStdin: true }),
  };
  static override flags = questionFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Why);
    await this.answer(
      flags,
      (options, io) => why(args.resource, options, io),
      (found) => {
        if (this.json || found.matches.length > 0) this.report(found, () => whyText(found.matches));
      },
    );
  }
}
