import { coloursFor } from '../../ui/terminal.js';
import { columnsOf, fold, indented } from '../../ui/wrap.js';
import type { CliHelp, CommandHelp, FlagHelp } from './describe.js';

const MAX_WIDTH = 80;
const MAX_TERM_WIDTH = 24;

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

/** A long command goes on after a backslash, before one of its flags, so that it can still be pasted. */
function commandLines(command: string): string {
  const lines: string[] = [];
  for (const piece of command.split(/ (?=--\w)/)) {
    if (`${lines.at(-1)} ${piece} \\`.length <= MAX_WIDTH && lines.length > 0) lines[lines.length - 1] += ` ${piece}`;
    else lines.push(`${lines.length > 0 ? '    ' : '  '}${piece}`);
  }
  return lines.join(' \\\n');
}

const flagEntry = ({ term, label, summary }: FlagHelp): Entry => [label ? `${term} ${label}` : term, summary];

function commandText({ summary, description, usage, examples, args, sections }: CommandHelp): string {
  const { bold } = coloursFor(process.stdout);
  const negatable = sections.flatMap(({ flags }) => flags).find((flag) => flag.negatable);
  return [
    fold(`${summary}.${description ? `\n${description}` : ''}`, pageWidth()),
    [bold('Usage'), ...usage.map((form) => `  ${form}`)].join('\n'),
    [bold('Examples'), ...examples.map(commandLines)].join('\n'),
    ...lists([
      { title: 'Arguments', entries: args.map(({ label, summary: meaning }) => [label, meaning]) },
      ...sections.map(({ title, flags }) => ({ title, entries: flags.map(flagEntry) })),
    ]),
    ...(negatable ? [fold(`To turn off a setting, write it as in --no-${negatable.name}.`, pageWidth())] : []),
  ].join('\n\n');
}

/** The help of a command or a topic, such as `fleet run`, or with '' that of papply itself. */
export function helpText({ commands, menus }: CliHelp, subject: string): string {
  const command = commands.find(({ name }) => name === subject);
  if (command) return commandText(command);
  const { summary = '', tasks = [] } = menus.get(subject) ?? {};
  const program = `papply ${subject}`.trim();
  return [
    `${summary}.\nUsage: ${program} COMMAND [FLAGS]${subject === 'fleet' ? ' [USER@]HOST[:PORT]...' : ''}`,
    lists(tasks).join('\n'),
    `For a command's flags and examples: ${program} COMMAND --help`,
  ].join('\n\n');
}
