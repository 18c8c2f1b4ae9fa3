import { resolve } from 'node:path';
import { Flags } from '@oclif/core';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { settingFlags } from '../cli/flags.js';
import { checkConfigFile } from '../settings/resolve.js';
import { KEYS } from '../settings/schema.js';
import { describeSettings, settingsText } from '../ui/settings.js';

export default class Config extends PapplyCommand {
  static override summary = 'Show every setting and where it came from';
  static override examples = ['papply config', 'papply config --check /etc/papply/config.yaml'];
  static override flags = {
    ...settingFlags(KEYS),
    ...jsonFlag,
    check: Flags.string({ summary: 'Only validate this config file', helpValue: 'FILE' }),
  };
  protected override readonly passesOn = true;

  async run(): Promise<void> {
    const { flags } = await this.parse(Config);
    if (flags.check !== undefined) {
      const file = resolve(flags.check);
      const [first, ...more] = checkConfigFile(file, 'repo' in flags || Boolean(process.env.PAPPLY_REPO));
      if (first) throw first.with({ message: [first, ...more].map(({ message }) => message).join('\n') });
      return this.report({ file, valid: true }, () => `${file} is valid.`);
    }
    const resolved = this.resolveStrictly(flags);
    const described = describeSettings(resolved);
    this.report(described, () => settingsText(described));
  }
}
