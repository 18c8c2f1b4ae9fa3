import stringWidth from 'string-width';
import { logLine } from '../system/events.js';

/** With less room than this, folded text is harder to read than text that runs on. */
export const MIN_WIDTH = 20;

const PROGRAM = '(?:papply|git|ssh|ssh-key\\w+|chmod|chown|gem|dpkg|apt-get|dnf|mount|systemctl|puppet|r10k|sudo)';
const COMMAND = new RegExp(`^(?:${PROGRAM}|--[a-z-]+) `);
const LOG_LEVELS = (['error', 'warning', 'notice'] as const).map((kind) => logLine(kind, ''));
const FIXES_LINE = '"Fixes: \\w+"';
const TIME = /\([\d.]+ s\)|(?:[\d-]{10} )?\d\d:\d\d UTC/.source;
/** A word with the spaces before it. A command in quotes, a flag with its VALUE, a time and a Fixes line count as one. */
const WORD = new RegExp(
  ` *(?:\\(?"${PROGRAM} [^"]{1,200}"[^ ]*|--[a-z-]+ [A-Z]{2}[^ ]*|(?:${TIME}|${FIXES_LINE})[^ ]*|[^ ]+)`,
  'g',
);

/** How many columns a terminal gives the text. It may be coloured. */
export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

/** A pipe has no edge, so a message stays on one line there, for grep and logs. */
export function columnsOf(stream: NodeJS.WriteStream = process.stdout): number {
  return (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY;
}

/**
 * A command is a line, or all that follows its last colon, as in "To try again: papply run". It begins with a program
 * or a flag, and has no full stop.
 */
function unbreakablePieces(line: string): string[] {
  const words = (text: string): string[] => text.trimEnd().match(WORD) ?? [];
  const colon = line.lastIndexOf(': ');
  const lead = colon < 0 ? '' : line.slice(0, colon + 2);
  const rest = line.slice(lead.length);
  const isCommand = COMMAND.test(rest) && !LOG_LEVELS.includes(lead);
  return isCommand && !/[^\s./]\.$/.test(rest) ? [...words(lead), ` ${rest}`] : words(line);
}

function foldLine(line: string, room: number, hanging: number): string[] {
  if (/^\s/.test(line) || widthOf(line) <= room) return [line];
  const lines: string[] = [];
  let used = 0;
  for (const piece of unbreakablePieces(line)) {
    used += widthOf(piece);
    if (lines.length > 0 && used <= room) lines[lines.length - 1] += piece;
    else {
      const start = ' '.repeat(lines.length > 0 ? hanging : 0) + piece.trimStart();
      lines.push(start);
      used = widthOf(start);
    }
  }
  return lines;
}

/**
 * Breaks lines between words, to fit `room` columns. What someone would copy stays whole: a long word such as a path,
 * a command, and any line that is indented. `hanging` indents what is carried over.
 */
export function fold(text: string, room: number, hanging = 0): string {
  if (room < MIN_WIDTH || room === Number.POSITIVE_INFINITY) return text;
  return text
    .split('\n')
    .flatMap((line) => foldLine(line, room, hanging))
    .join('\n');
}

export function indented(text: string, by = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(by));
}

/** Sentences for stdout: indented, and on a terminal folded. */
export function wrapped(text: string, indent = 0, hanging = 0): string {
  return indented(fold(text, columnsOf() - indent, hanging), indent);
}

/** What 80 columns leave, beside the indent and a backslash. */
const COMMAND_WIDTH = 76;

/** A long command goes on after a backslash, between two of its pieces, so that it can still be pasted. */
export function foldedCommand(pieces: readonly string[]): string {
  const lines: string[] = [];
  for (const piece of pieces) {
    const longer = `${lines.at(-1)} ${piece}`;
    if (lines.length > 0 && longer.length <= COMMAND_WIDTH) lines[lines.length - 1] = longer;
    else lines.push(lines.length > 0 ? `  ${piece}` : piece);
  }
  return indented(lines.join(' \\\n'));
}
