import type { Diff } from '../../operator/review/diff/diff.js';
import { groupNodes, type NodeGroup } from '../../operator/review/diff/groups.js';
import type { ErrorInfo } from '../../system/failure.js';
import { clip, plural, printable, someOf } from '../../system/text/text.js';
import { errorText } from '../terminal.js';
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

/** GitHub takes 65,536 characters in a comment. These are bytes, with some to spare for a job's own words. */
export const COMMENT_BYTES = 60_000;
const TITLE = '### papply diff';
const MAX_GROUPS = 25;
/** Past this many lines, a group starts folded. */
const LINES_OPEN = 40;

const size = (text: string): number => Buffer.byteLength(text);

/** Text from the code or a node stands only in a fence, where it can be no link, mention or markup. */
function fenced(lines: readonly string[], language = 'text'): string {
  const body = lines.join('\n');
  const longest = [...body.matchAll(/`+/g)].reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** The sign comes first, which is what gets a line its colour. */
function lineText({ kind, depth, text }: DiffLine): string {
  return clip(`${SIGNS[kind]}${' '.repeat([1, 3, 5][depth] ?? 0)}${text}`, 600).replace(/`{10,}/g, '`…');
}

/** Without room for all, the resources are named and their details are not. */
function fitted(lines: readonly DiffLine[], room: number): string[] {
  const all = lines.map(lineText);
  if (size(all.join('\n')) <= room) return all;
  const kept = new Set<DiffLine>();
  let left = room - 100;
  for (const depths of [[0], [1, 2]]) {
    for (const line of lines.filter(({ depth }) => depths.includes(depth))) {
      left -= size(lineText(line)) + 1;
      if (left >= 0) kept.add(line);
    }
  }
  return [
    ...lines.filter((line) => kept.has(line)).map(lineText),
    `  … ${plural(lines.length - kept.size, 'line')} left out. Run "papply diff" for all.`,
  ];
}

function groupMarkdown(group: NodeGroup, room: number): string {
  const { added, changed, removed, refreshes, state } = group.diff;
  const counts = Object.entries({ added, changed, 'no longer managed': removed, refreshed: refreshes }).flatMap(
    ([word, { length }]) => (length > 0 ? `${length} ${word}` : []),
  );
  const names = [
    clip(withVisibleBreaks(someOf(group.nodes, 20)), 600),
    ...namesNote(group).map((note) => clip(note, 300)),
  ].map((text) => `# ${text}`);
  const lines = fitted(linesOf(group.diff), room - size(names.join()) - 250);
  const open = state === 'broken' || state === 'not-compared' || (state === 'changed' && lines.length <= LINES_OPEN);
  const summary = `<b>${groupTitle(group)}</b>${counts.length > 0 ? `: ${counts.join(', ')}` : ''}`;
  return `<details${open ? ' open' : ''}><summary>${summary}</summary>\n\n${fenced([...names, ...lines], 'diff')}\n\n</details>`;
}

/** Shares the room. What a short group does not need goes to the longer ones. */
function groupsMarkdown(groups: readonly NodeGroup[], room: number): string[] {
  const shortestFirst = groups
    .map((group) => ({ group, needs: size(groupMarkdown(group, room)) }))
    .sort((a, b) => a.needs - b.needs);
  const texts = new Map<NodeGroup, string>();
  let left = room;
  for (const [index, { group }] of shortestFirst.entries()) {
    const text = groupMarkdown(group, left / (groups.length - index));
    texts.set(group, text);
    left -= size(text) + 2;
  }
  return groups.map((group) => texts.get(group) ?? '');
}

function restMarkdown(groups: readonly NodeGroup[]): string[] {
  if (groups.length === 0) return [];
  const nodes = groups.flatMap((group) => group.nodes);
  const resources = new Set(
    groups.flatMap(({ diff }) => [...diff.added, ...diff.changed, ...diff.removed].map(({ resource }) => resource)),
  );
  const lines = [someOf(nodes, 30), ...(resources.size > 0 ? [`They differ in: ${someOf([...resources], 30)}`] : [])];
  return [
    `**${plural(nodes.length, 'more node')} in ${plural(groups.length, 'group')}** did not fit. Run \`papply diff\` to see them.`,
    fenced(lines.map((text) => clip(withVisibleBreaks(text), 1000))),
  ];
}

/** The top of the comment for a change that does not pass, or all of it if no diff could be made. */
export function failureMarkdown(error: ErrorInfo): string {
  return `${TITLE} failed\n\n${fenced([clip(printable(errorText(error)), 5000)])}`;
}

/** A comment for a pull request. It fits, however many nodes there are, and says what it leaves out. */
export function diffMarkdown(diff: Diff): string {
  const groups = groupNodes(diff.nodes);
  const top = [
    diff.error ? failureMarkdown(diff.error) : TITLE,
    `**${totalsText(diff)}**`,
    fenced([clip(comparedText(diff), 600)]),
  ];
  const notes = noteSections(diff).flatMap(([title, points]) => [
    `**${title}:**`,
    fenced(points.map((point) => clip(point, 300))),
  ]);
  const bottom = [...restMarkdown(groups.slice(MAX_GROUPS)), ...notes];
  const room = COMMENT_BYTES - size([...top, ...bottom].join('\n\n'));
  return [...top, ...groupsMarkdown(groups.slice(0, MAX_GROUPS), room), ...bottom].join('\n\n');
}
