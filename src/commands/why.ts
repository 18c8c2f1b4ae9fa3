import { textArg } from '../cli/flags.js';
import { QuestionCommand, questionFlags } from '../cli/question-command.js';
import { why } from '../operator/review/why.js';
import { whyText } from '../ui/why.js';

export default class Why extends QuestionCommand {
  static override summary = 'Show why a resource is in the catalog';
  static override description =
    "By default it uses this machine's facts and current release. It changes nothing, works during a run, and exits 1 if there is no such resource.";
  static override usage = 'why RESOURCE [FLAGS]';
  static override examples = ['papply why /etc/motd', "papply why 'Service[nginx]' --branch canary"];
  static override args = {
    resource: textArg({ description: 'Type[title], a path, or a title', required: true }),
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
