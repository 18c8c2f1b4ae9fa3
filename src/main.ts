import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Config, settings } from '@oclif/core';
import { findCommand, HELP_ALL, ownWords } from './cli/argv.js';
import { describeCli } from './cli/help/describe.js';
import { helpText } from './cli/help/text.js';
import { asFailure } from './system/failure.js';
import { initProcess, takeArguments } from './system/process/self.js';
import { print, printError, printJson } from './ui/terminal.js';

export async function main(entryUrl: string): Promise<void> {
  const entry = fileURLToPath(entryUrl);
  const argv = takeArguments(entry);
  initProcess();
  settings.enableAutoTranspile = false;
  const config = await Config.load({ root: dirname(dirname(entry)), userPlugins: false, devPlugins: false });
  const names = config.commandIDs.map((id) => id.replaceAll(':', ' '));
  try {
    const { name, args, wantsHelp } = findCommand(argv, names);
    const all = ownWords(argv).includes(HELP_ALL);
    if (wantsHelp) print(helpText(describeCli(config.commands, config.pjson), name, { all }));
    else await config.runCommand(name.replaceAll(' ', ':'), args);
  } catch (error) {
    // Commands report their own failures, so this is one that does not exist or cannot be loaded.
    const failure = asFailure(error, 'settings');
    printError(failure);
    if (ownWords(argv).includes('--json')) printJson({ exitCode: failure.exitCode, error: failure });
    process.exitCode = failure.exitCode;
  }
}
