import type { Diff } from '../../catalog/diff/diff.js';
import { groupNodes } from '../../catalog/diff/groups.js';
import { someOf } from '../../system/text.js';
import { coloursFor } from '../terminal.js';
import type { Line } from './lines.js';
import { asides, comparedText, groupTitle, linesOf, namesNote, oneLine, SIGNS, totalsText } from './lines.js';

function lineText({ kind, depth, text }: Line): string {
  const { green, red, yellow, cyan, dim, bold } = coloursFor(process.stdout);
  const paint = {
    added: green,
    removed: red,
    changed: yellow,
    refreshed: cyan,
    failed: red,
    plain: String,
    faint: dim,
  }[kind];
  if (depth === 0) return `  ${paint(SIGNS[kind])} ${kind === 'failed' ? text : bold(text)}`;
  return depth === 1 ? `      ${paint(text)}` : `        ${paint(SIGNS[kind] + text)}`;
}

/** The totals come last, where they stay on the screen. */
export function diffText(diff: Diff): string {
  const { bold } = coloursFor(process.stdout);
  const groups = groupNodes(diff.nodes).map((group) => [
    `${bold(`${groupTitle(group)}:`)} ${oneLine(someOf(group.nodes, 8))}`,
    ...namesNote(group),
    ...linesOf(group.diff).map(lineText),
  ]);
  const notes = asides(diff).map(([title, points]) => [bold(`${title}:`), ...points.map((point) => `  ${point}`)]);
  return [...groups, ...notes, [`${comparedText(diff)}.`, totalsText(diff)]]
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
