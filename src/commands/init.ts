import { resolve } from 'node:path';
import { Flags } from '@oclif/core';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { textArg } from '../cli/flags.js';
import { parseFlags } from '../settings/layer.js';
import { nameOf } from '../settings/schema.js';
import { init } from '../setup/init/init.js';
import { nextSteps } from '../setup/init/next.js';
import { usage } from '../system/failure.js';
import { assertNoUrl } from '../system/web/url.js';
import { initText } from '../ui/init.js';

export default class Init extends PapplyCommand {
  static override summary = 'Create a starter control repository, or add papply to yours';
  static override description =
    "A new one has a role, a profile, Hiera, a health check and papply's own classes. In an existing one it overwrites nothing, changes no machine's catalog, and lists what is left to do.";
  static override examples = [
    'papply init',
    'papply init puppet --repo git@git.example.com:puppet.git --check-in https://ops.example.com/check-ins/',
  ];
  static override args = { dir: textArg({ description: 'The folder (default: this one)' }) };
  static override flags = {
    repo: Flags.string({ summary: 'Where the machines will fetch the repository', helpValue: 'URL' }),
    'check-in': Flags.string({ summary: "The store for the machines' check-ins", helpValue: 'URL' }),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Init);
    const { dir = '.' } = args;
    if (dir === '') throw usage('The name of the folder is empty.', 'Leave it out to use this folder.');
    assertNoUrl('DIR', dir);
    const typed = { repo: flags.repo, checkIn: flags['check-in'] };
    const values = parseFlags(typed);
    // A machine would look for any other path in a folder of this computer's.
    for (const key of ['repo', 'checkIn'] as const)
      if (values[key]?.startsWith('/') && !/^(\/|file:)/.test(typed[key] ?? ''))
        throw usage(`--${nameOf(key)}: "${typed[key]}" is not an address.`, 'Give a full URL, or an absolute path.');

    const result = init(dir, values);
    // They push past the canary, which is right only for the first commit.
    const next = result.existing || !result.created.includes('manifests/site.pp') ? [] : nextSteps(dir, values);
    const commands = next.flatMap((step) => step.commands.map((pieces) => pieces.join(' ')));
    this.report({ dir: resolve(dir), ...result, next: commands }, () => initText(dir, result, next));
  }
}
