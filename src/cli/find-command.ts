import { type Failure, usage } from '../system/failure.js';
import { didYouMean } from '../system/text/text.js';
import { ownWords } from './argv.js';

export interface Invocation {
  /** A command, such as `fleet run`. With `wantsHelp`, it can also be `fleet`, or '' for papply itself. */
  name: string;
  args: string[];
  wantsHelp: boolean;
}

const HELP_FLAGS = ['--help', '-h'];

/** What other tools call the same thing. */
const HABITS = new Map([
  ['apply', 'run'],
  ['agent', 'run'],
  ['log', 'show'],
  ['logs', 'show'],
  ['version', '--version'],
  ['-v', '--version'],
  ['-V', '--version'],
]);

function unknownCommand(topic: string, word: string, names: readonly string[]): Failure {
  const prefix = topic && `${topic} `;
  const message = `There is no command "${prefix}${word}".`;
  const help = `See "papply ${prefix}--help".`;
  const habit = HABITS.get(word);
  if (habit) return usage(message, `Did you mean "papply ${habit.startsWith('-') ? '' : prefix}${habit}"?`);
  if (word.startsWith('-')) return usage(`The command must come before ${word.split('=')[0]}.`, help);
  if (names.includes(word)) return usage(message, `Did you mean "papply ${word}"?`);
  const siblings = names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  return usage(message, didYouMean(word, new Set(siblings.map((name) => name.replace(/ .*/, '')))) ?? help);
}

/** Which of the commands called `names` a command line asks for. */
export function findCommand(argv: readonly string[], names: readonly string[]): Invocation {
  const [first, ...rest] = argv;
  // "fleet:run" is oclif's own spelling.
  const args = first === undefined ? [] : [...(first.startsWith('-') ? [first] : first.split(':')), ...rest];
  let wantsHelp = ownWords(args).some((word) => HELP_FLAGS.includes(word));
  let name = '';
  while (!names.includes(name)) {
    const word = args.shift();
    if (word === undefined || (wantsHelp && word.startsWith('-') && !HELP_FLAGS.includes(word)))
      return { name, args, wantsHelp: true };
    const longer = name ? `${name} ${word}` : word;
    if (word === 'help' || HELP_FLAGS.includes(word)) wantsHelp = true;
    else if (names.some((each) => `${each} `.startsWith(`${longer} `))) name = longer;
    else throw unknownCommand(name, word, names).with({ kind: 'unsupported' });
  }
  return { name, args, wantsHelp };
}
