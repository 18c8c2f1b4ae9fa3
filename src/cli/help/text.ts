import { coloursFor } from '../../ui/terminal.js';
import { columnsOf, fold, foldedCommand, indented } from '../../ui/wrap.js';
import { HELP_ALL } from '../argv.js';
import { type CliHelp, type CommandHelp, type FlagHelp, MOST_USED } from './describe.js';

const MAX_WIDTH = 80;
const MAX_TERM_WIDTH = 24;
/** A screen of 24 lines, less one for the prompt. */
const MAX_LINES = 23;

type Entry = readonly [term: string, meaning: string];

/** Help is a page, so it keeps its shape in a pager too. */
const pageWidth = (): number => Math.min(MAX_WIDTH, columnsOf());

/** A term that is too long for its column has its meaning under it. */
function entryText([term, meaning]: Entry, termWidth: number): string {
  const margin = termWidth + 4;
  const body = indented(fold(meaning, pageWidth() - margin), margin);
  return term.length > termWidth ? `  ${term}\n${body}` : `  ${term}`.padEnd(margin) + body.slice(margin);
}

/** Lists under titles, all in the same two columns. */
function lists(sections: readonly { title: string; entries: readonly Entry[] }[]): string[] {
  const { bold } = coloursFor(process.stdout);
  const lengths = sections.flatMap(({ entries }) => entries.map(([term]) => term.length));
  const termWidth = Math.max(0, ...lengths.filter((length) => length <= MAX_TERM_WIDTH));
  return sections
    .filter(({ entries }) => entries.length > 0)
    .map(({ title, entries }) => [bold(title), ...entries.map((entry) => entryText(entry, termWidth))].join('\n'));
}

const flagEntry = ({ term, label, summary }: FlagHelp): Entry => [label ? `${term} ${label}` : term, summary];

function page({ summary, description, usage, examples, args, sections }: CommandHelp, lastLine?: string): string {
  const { bold } = coloursFor(process.stdout);
  return [
    fold(`${summary}.${description ? `\n${description}` : ''}`, pageWidth()),
    [bold('Usage'), ...usage.map((form) => `  ${form}`)].join('\n'),
    [bold('Examples'), ...examples.map((example) => foldedCommand(example.split(/ (?=--\w)/)))].join('\n'),
    ...lists([
      { title: 'Arguments', entries: args.map(({ label, summary: meaning }) => [label, meaning]) },
      ...sections.map(({ title, flags }) => ({ title, entries: flags.map(flagEntry) })),
    ]),
    ...(lastLine ? [fold(lastLine, pageWidth())] : []),
  ].join('\n\n');
}

function fullPage(command: CommandHelp): string {
  const negatable = command.sections.flatMap(({ flags }) => flags).find((flag) => flag.negatable);
  return page(command, negatable && `To turn off a setting, write it as in --no-${negatable.name}.`);
}

/** The full page if it fits on a screen. Otherwise the most used flags, and as many examples as then fit. */
function oneScreen(command: CommandHelp): string {
  const { name, sections, examples } = command;
  const mostUsed = sections.filter(({ title }) => title === MOST_USED);
  const withExamples = (count: number): string =>
    page(
      { ...command, sections: mostUsed, examples: examples.slice(0, count) },
      `For every flag and example: papply ${name} ${HELP_ALL}`,
    );
  const longestFirst = [fullPage(command), ...examples.map((_, dropped) => withExamples(examples.length - dropped))];
  return longestFirst.find((text) => text.split('\n').length <= MAX_LINES) ?? withExamples(1);
}

/** The help of a command or a topic, such as `fleet run`, or with '' that of papply itself. */
export function helpText({ commands, menus }: CliHelp, subject: string, { all = false } = {}): string {
  const command = commands.find(({ name }) => name === subject);
  if (command) return all ? fullPage(command) : oneScreen(command);
  const { summary = '', tasks = [] } = menus.get(subject) ?? {};
  const program = `papply ${subject}`.trim();
  return [
    `${summary}.\nUsage: ${program} COMMAND [FLAGS]${subject === 'fleet' ? ' [USER@]HOST[:PORT]...' : ''}`,
    lists(tasks).join('\n'),
    `For a command's flags and examples: ${program} COMMAND --help`,
  ].join('\n\n');
}
