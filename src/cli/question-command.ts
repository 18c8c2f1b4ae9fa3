import { Flags } from '@oclif/core';
import type { QuestionOptions } from '../operator/review/question/context.js';
import { type Given, merge } from '../settings/resolve.js';
import type { Io } from '../system/events.js';
import type { ErrorInfo } from '../system/failure.js';
import { withProgress } from '../ui/progress.js';
import { printError } from '../ui/terminal.js';
import { jsonFlag, PapplyCommand } from './command.js';
import { QUESTION_KEYS, settingFlags } from './flags.js';
import { allowUnsignedFlag, optionsWithFolder } from './folder.js';

export const questionFlags = {
  ...settingFlags(QUESTION_KEYS),
  ...allowUnsignedFlag,
  ...jsonFlag,
  facts: Flags.string({ summary: 'Answer for another machine, from this file of its facts', helpValue: 'FILE' }),
  'show-sensitive': Flags.boolean({ summary: 'Show Sensitive and decrypted values' }),
};

/** A command that compiles to answer a question. It takes no lock, and changes nothing. */
export abstract class QuestionCommand extends PapplyCommand {
  protected async answer<T extends { exitCode: number; error: ErrorInfo | null }>(
    flags: Given['flags'] & { facts?: string; 'show-sensitive': boolean; 'allow-unsigned': boolean },
    find: (options: QuestionOptions, io: Io) => Promise<T>,
    show: (found: T) => void,
  ): Promise<void> {
    const resolved = this.resolve(flags);
    const { settings, layers, fileProblems, fileDenied } = resolved;
    // Whoever may not read the file needs --dir and --facts, and is told so.
    if (fileProblems[0] && !fileDenied) throw fileProblems[0];
    const { enc, fact = {} } = merge([layers.flag, layers.variable]).values;
    const options = {
      ...(await optionsWithFolder(resolved, flags)),
      facts: flags.facts,
      overrides: { enc, fact },
      reveal: flags['show-sensitive'],
    };
    const found = await withProgress({ debug: settings.debug, json: true }, (io) => find(options, io));
    show(found);
    if (found.error) printError(found.error);
    process.exitCode = found.exitCode;
  }
}
