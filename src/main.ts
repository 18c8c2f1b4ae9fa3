import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Config, run, settings } from '@oclif/core';
import { strayArgument } from './cli/argv.js';
import type { Failure } from './system/failure.js';
import { EXIT, messageOf, usage } from './system/failure.js';
import { initProcess } from './system/init.js';
import { takeArguments } from './system/self.js';
import { didYouMean } from './system/text.js';
import { printError, printJson } from './ui/terminal.js';

/** oclif takes the words after a command for the rest of its name. */
function unknownCommand(argv: readonly string[], config: Config): Failure {
  const [first = '', second = ''] = argv;
  const command = config.findCommand(first);
  if (command) return strayArgument(first, second, 'branch' in command.flags);
  const typed = argv.slice(0, config.findTopic(first) ? 2 : 1).join(' ');
  const names = config.commandIDs.map((id) => id.replaceAll(':', ' '));
  return usage(`There is no command "${typed}".`, didYouMean(typed, names) ?? 'See "papply --help".');
}

export async function main(entryUrl: string): Promise<void> {
  const entry = fileURLToPath(entryUrl);
  const argv = takeArguments(entry);
  initProcess();
  settings.enableAutoTranspile = false;
  const config = await Config.load({ root: dirname(dirname(entry)), userPlugins: false, devPlugins: false });
  try {
    await run(argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv, config);
  } catch (error) {
    // Commands report their own failures, so this is one that does not exist.
    const failure = /not found/.test(messageOf(error)) ? unknownCommand(argv, config) : usage(messageOf(error));
    printError(failure);
    if (argv.includes('--json')) printJson({ exitCode: EXIT.usage, error: failure });
    process.exitCode = EXIT.usage;
  }
}
