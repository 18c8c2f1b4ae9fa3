import type { Diff } from '../../catalog/diff/diff.js';
import { type Group, groupNodes } from '../../catalog/diff/groups.js';
import { someOf } from '../../system/text.js';
import { coloursFor } from '../terminal.js';
import type { Line } from './lines.js';
import { asides, comparedText, groupTitle, linesOf, namesNote, oneLine, SIGNS, totalsText } from './lines.js';

const NARROWEST = 40;

/** Breaks a sentence between words to fit the terminal. In a pipe it stays one line, for grep. */
function wrapped(text: string, indent: number): string {
  const room = (process.stdout.columns || 0) - indent;
  if (room < NARROWEST || text.length <= room) return text;
  const pieces = text.match(new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S+`, 'g')) ?? [];
  return pieces.join(`\n${' '.repeat(indent)}`);
}

function lineText({ kind, depth, text }: Line): string {
  const { green, red, yellow, cyan, dim, bold } = coloursFor(process.stdout);
  const paints = {
    added: green,
    removed: red,
    changed: yellow,
    refreshed: cyan,
    failed: red,
    plain: String,
    faint: dim,
  };
  const paint = paints[kind];
  if (depth === 0) return `  ${paint(SIGNS[kind])} ${kind === 'failed' ? wrapped(text, 4) : bold(text)}`;
  if (kind === 'faint' && depth === 2) return `        ${paint(text)}`;
  return depth === 1 ? `      ${paint(wrapped(text, 6))}` : `        ${paint(SIGNS[kind] + text)}`;
}

function heading(group: Group): string {
  const title = `${groupTitle(group)}:`;
  const names = wrapped(`${title} ${oneLine(someOf(group.nodes, 8))}`, 4).slice(title.length);
  return coloursFor(process.stdout).bold(title) + names;
}

/** The totals come last, where they stay on the screen. */
export function diffText(diff: Diff): string {
  const { bold } = coloursFor(process.stdout);
  const groups = groupNodes(diff.nodes).map((group) => [
    heading(group),
    ...namesNote(group).map((note) => wrapped(note, 0)),
    ...linesOf(group.diff).map(lineText),
  ]);
  const notes = asides(diff).map(([title, points]) => [
    bold(`${title}:`),
    ...points.map((point) => `  ${wrapped(point, 4)}`),
  ]);
  const totals = [`${comparedText(diff)}.`, totalsText(diff)].map((text) => wrapped(text, 0));
  return [...groups, ...notes, totals].map((lines) => lines.join('\n')).join('\n\n');
}
