import type { Diff } from '../../operator/review/diff/diff.js';
import { groupNodes, type NodeGroup } from '../../operator/review/diff/groups.js';
import { someOf } from '../../system/text/text.js';
import { coloursFor, errorText } from '../terminal.js';
import { wrapped } from '../wrap.js';
import type { DiffLine } from './lines.js';
import {
  comparedText,
  groupTitle,
  linesOf,
  namesNote,
  noteSections,
  SIGNS,
  totalsText,
  withVisibleBreaks,
} from './lines.js';

function lineText({ kind, depth, text }: DiffLine): string {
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
  if (depth === 0) return `  ${paint(SIGNS[kind])} ${kind === 'failed' ? wrapped(text, 4).slice(4) : bold(text)}`;
  if (kind === 'faint' && depth === 2) return `        ${paint(text)}`;
  return depth === 1 ? paint(wrapped(text, 6)) : `        ${paint(SIGNS[kind] + text)}`;
}

function heading(group: NodeGroup): string {
  const title = coloursFor(process.stdout).bold(`${groupTitle(group)}:`);
  return wrapped(`${title} ${withVisibleBreaks(someOf(group.nodes, 8))}`, 0, 4);
}

/** The totals come last, where they stay on the screen. */
export function diffText(diff: Diff): string {
  const { bold, red } = coloursFor(process.stdout);
  const groups = groupNodes(diff.nodes).map((group) => [
    heading(group),
    ...namesNote(group).map((note) => wrapped(note)),
    ...linesOf(group.diff).map(lineText),
  ]);
  const notes = noteSections(diff).map(([title, points]) => [
    bold(`${title}:`),
    ...points.map((point) => wrapped(point, 2, 2)),
  ]);
  const refusal = diff.error ? [red(errorText(diff.error))] : [];
  const totals = [`${comparedText(diff)}.`, totalsText(diff), ...refusal].map((text) => wrapped(text));
  return [...groups, ...notes, totals].map((lines) => lines.join('\n')).join('\n\n');
}
