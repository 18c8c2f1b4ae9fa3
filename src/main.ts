import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Config, run, settings } from '@oclif/core';
import { EXIT, messageOf, usage } from './system/failure.js';
import { takeArguments } from './system/self.js';
import { didYouMean } from './system/text.js';
import { printError, printJson } from './ui/terminal.js';

/** Makes this process the same however it was started. */
function settleProcess(): void {
  // A real agent honours a run lock only if its holder has a name like this. It also hides our arguments from ps.
  process.title = 'puppet-papply';
  process.umask(0o022);
  // Without a handler, SIGUSR1 opens Node's debugger, through which any user could become root.
  process.on('SIGUSR1', () => {});
  // A reader that has gone away must not break off a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
}

export async function main(entryUrl: string): Promise<void> {
  const entry = fileURLToPath(entryUrl);
  const argv = takeArguments(entry);
  settleProcess();
  settings.enableAutoTranspile = false;
  const config = await Config.load({ root: dirname(dirname(entry)), userPlugins: false, devPlugins: false });
  try {
    await run(argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv, config);
  } catch (error) {
    // Commands report their own failures, so this is one that does not exist.
    const typed = argv
      .slice(0, config.findTopic(argv[0] ?? '') && !config.findCommand(argv[0] ?? '') ? 2 : 1)
      .join(' ');
    const names = config.commandIDs.map((id) => id.replaceAll(':', ' '));
    const failure = /not found/.test(messageOf(error))
      ? usage(`There is no command "${typed}".`, didYouMean(typed, names) ?? 'See "papply --help".')
      : usage(messageOf(error));
    printError(failure);
    if (argv.includes('--json')) printJson({ exitCode: EXIT.usage, error: failure });
    process.exitCode = EXIT.usage;
  }
}
