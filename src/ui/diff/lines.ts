import type { Diff } from '../../operator/review/diff/diff.js';
import type { ParameterChange, Removal, ResourceChange } from '../../operator/review/diff/differences.js';
import type { NodeGroup } from '../../operator/review/diff/groups.js';
import type { Note } from '../../operator/review/diff/results.js';
import type { Side } from '../../operator/review/diff/revisions.js';
import { type NodeDiff, type NodeState, withoutPosition } from '../../operator/review/diff/verdict.js';
import { formatLocation } from '../../puppet/repository-paths.js';
import { groupBy } from '../../system/group-by.js';
import { plural, printable, shortCommit, someOf } from '../../system/text/text.js';
import { triggersText } from '../run.js';

/** A line of output, which the terminal and Markdown each format in their own way. */
export interface DiffLine {
  kind: 'added' | 'removed' | 'changed' | 'refreshed' | 'failed' | 'plain' | 'faint';
  /** 0 for a resource, 1 for its details, 2 for a line of a diff. */
  depth: 0 | 1 | 2;
  text: string;
}

export const SIGNS = { added: '+', removed: '-', changed: '~', refreshed: '*', failed: '!', plain: ' ', faint: ' ' };

const line = (kind: DiffLine['kind'], depth: DiffLine['depth'], text: string): DiffLine => ({
  kind,
  depth,
  text: withVisibleBreaks(text),
});

export function withVisibleBreaks(text: string): string {
  return printable(text.replaceAll('\r', '␍').replaceAll('\n', '\\n'));
}

function valueText(value: unknown): string {
  if (value === null || value === undefined) return '(none)';
  if (Array.isArray(value)) return `[${value.map(valueText).join(', ')}]`;
  return typeof value === 'string' && /^\S(.*\S)?$/.test(value) ? value : JSON.stringify(value);
}

const KIND_OF_SIGN: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'plain' };

function diffLine(text: string): DiffLine {
  const kind = KIND_OF_SIGN[text.charAt(0)];
  return kind ? line(kind, 2, text.slice(1)) : line('faint', 2, text);
}

function changeLines({ parameter, path, from, to, diff, hidden }: ParameterChange, isNew: boolean): DiffLine[] {
  const name = path ? `${parameter} of ${path}` : parameter;
  if (hidden) return [line('plain', 1, `${name}: ${isNew ? '' : 'changes, but is '}sensitive`)];
  if (diff) return [line('plain', 1, `${name}:`), ...diff.split('\n').map(diffLine)];
  // "8080" and 8080 differ too.
  const [was, now] = [from, to].map(valueText(from) === valueText(to) ? (value) => JSON.stringify(value) : valueText);
  return [line('plain', 1, `${name}: ${isNew ? '' : `${was} → `}${now}`)];
}

/** Resources with the same details stand together, above one copy of those. */
function blocks<T extends { resource: string }>(
  kind: DiffLine['kind'],
  items: readonly T[],
  details: (item: T) => DiffLine[],
): DiffLine[] {
  return groupBy(items, (item) => JSON.stringify(details(item))).flatMap((alike) => [
    ...alike.map(({ resource }) => line(kind, 0, resource)),
    ...details(alike[0]),
  ]);
}

function resourceLines(resource: ResourceChange, isNew: boolean): DiffLine[] {
  // Every fragment is declared on the same line of the concat module, which says nothing.
  const where = resource.partOf ? `part of ${resource.partOf}` : resource.file && `in ${formatLocation(resource)}`;
  return [
    ...(where ? [line('faint', 1, where)] : []),
    ...resource.changes.flatMap((change) => changeLines(change, isNew)),
  ];
}

function removalText({ resource, takenAwayBy }: Removal): string {
  if (resource.startsWith('@@')) return 'no longer exported';
  return takenAwayBy ? `taken away by ${takenAwayBy}` : 'no longer managed: stays on the machine as it is';
}

function errorLines({ state, error, baseError }: NodeDiff): DiffLine[] {
  const split = (text: string | null | undefined): string[] => text?.split('\n').filter(Boolean) ?? [];
  const failedOtherwise = baseError && withoutPosition(baseError.message) !== withoutPosition(error?.message ?? '');
  const details = [
    ...split(error?.hint),
    ...(state === 'mended' ? ['There is no old catalog to compare with.'] : []),
    ...(failedOtherwise ? split(`Before: ${baseError.message}`) : []),
  ];
  return [
    ...split(error?.message).map((text) => line('failed', 0, text)),
    ...details.map((text) => line('plain', 1, text)),
  ];
}

export function linesOf(diff: NodeDiff): DiffLine[] {
  return [
    ...errorLines(diff),
    ...blocks('added', diff.added, (each) => resourceLines(each, true)),
    ...blocks('changed', diff.changed, (each) => resourceLines(each, false)),
    ...blocks('removed', diff.removed, (each) => [
      line('plain', 1, removalText(each)),
      ...each.changes.flatMap((change) => changeLines(change, true)),
    ]),
    ...blocks('refreshed', diff.refreshes, (each) => [line('plain', 1, `would be refreshed by ${triggersText(each)}`)]),
  ];
}

const STATE_TEXT: Record<NodeState, string> = {
  broken: 'broken by this change',
  'not-compared': 'not compared',
  changed: 'changed',
  mended: 'mended',
  'already-broken': 'already broken',
  unchanged: 'unchanged',
};

/** `3 nodes changed`. */
export function groupTitle({ nodes, diff }: NodeGroup): string {
  return `${plural(nodes.length, 'node')} ${STATE_TEXT[diff.state]}`;
}

export function namesNote({ butForNames, diff }: NodeGroup): string[] {
  return butForNames ? [withVisibleBreaks(`Shown for ${diff.node}. The others differ only by their names.`)] : [];
}

function sideText({ name, commit, workingCopy }: Side): string {
  return withVisibleBreaks(workingCopy || commit.startsWith(name) ? name : `${name} at ${shortCommit(commit)}`);
}

export function comparedText({ base, head }: Diff): string {
  return `From ${sideText(base)} to ${sideText(head)}`;
}

/** `20 nodes: 1 broken by this change, 3 changed, 16 unchanged.` */
export function totalsText({ nodes }: Diff): string {
  const counts = Object.entries(STATE_TEXT).flatMap(([state, words]) => {
    const { length } = nodes.filter((node) => node.state === state);
    return length > 0 ? `${length} ${words}` : [];
  });
  return `${plural(nodes.length, 'node')}: ${counts.join(', ')}.`;
}

const NOTES_LISTED = 10;

/** What the catalogs do not show: titles, each with its points. */
export function noteSections({ syntaxErrors, plugins, gaps, warnings }: Diff): [title: string, points: string[]][] {
  const points = (notes: readonly Note[]): string[] => [
    ...notes
      .slice(0, NOTES_LISTED)
      .map(
        ({ message, nodes }) => `${message} (${nodes.length > 2 ? plural(nodes.length, 'node') : nodes.join(', ')})`,
      ),
    ...(notes.length > NOTES_LISTED ? [`… and ${notes.length - NOTES_LISTED} more, which --json lists.`] : []),
  ];
  const all: [string, string[]][] = [
    ['Changed files that cannot be parsed', syntaxErrors.slice(0, NOTES_LISTED)],
    [
      'Code that runs on the machines changed, and no catalog shows that',
      Object.entries(plugins).map(([kind, files]) => `${kind}: ${someOf(files, 5)}`),
    ],
    ['Gaps in this comparison', points(gaps)],
    ['New warnings', points(warnings)],
  ];
  return all.filter(([, each]) => each.length > 0).map(([title, each]) => [title, each.map(withVisibleBreaks)]);
}
