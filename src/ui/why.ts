import { MASK } from '../operator/review/mask.js';
import type { ChainStep, ResourceMatch } from '../puppet/compile/why.js';
import { formatLocation } from '../puppet/repository-paths.js';
import { groupBy } from '../system/group-by.js';
import { clip, plural, printable, someOf } from '../system/text/text.js';
import { table } from './table.js';
import { coloursFor } from './terminal.js';
import { widthOf, wrapped } from './wrap.js';

const WIDTH = 80;
const SHOWN_IN_FULL = 3;
const MAX_ROWS = 12;
const LINES_OF_A_VALUE = 5;

type Row = readonly [subject: string, ...notes: string[]];
type Notification = ResourceMatch['notifiedBy'][number] & { refreshes?: string[] };

const HOW: Record<ChainStep['how'], string> = {
  node: 'matched',
  classifier: 'named by the classifier',
  include: 'included',
  contain: 'contained',
  require: 'required',
  inherits: 'inherited',
  declare: 'declared',
};

/** Two columns. If that is too wide for a terminal, the notes go under their subjects instead. */
function section(title: string, rows: readonly Row[]): string[] {
  if (rows.length === 0) return [];
  const aligned = table(
    rows.flatMap(([subject, first = '', ...more]) => [[`  ${subject}`, first], ...more.map((note) => ['', note])]),
    Number.POSITIVE_INFINITY,
  );
  const stacked = rows.flatMap(([subject, ...notes]) => [`  ${subject}`, ...notes.map((note) => `      ${note}`)]);
  return [`${title}\n${aligned.split('\n').every((line) => widthOf(line) <= WIDTH) ? aligned : stacked.join('\n')}`];
}

/** `lead`, and as many of the names as fit on a line. */
function listed(lead: string, names: readonly string[]): string[] {
  const tries = [4, 3, 2, 1].map((limit) => `${lead} ${someOf(names, limit)}`);
  return names.length > 0 ? [tries.find(({ length }) => length <= WIDTH - 6) ?? `${lead} ${someOf(names, 1)}`] : [];
}

/** A service can have hundreds, so they are grouped by the class or defined type that they name. */
function notificationSections(verb: string, notifications: readonly Notification[]): string[] {
  return groupBy(notifications, ({ through }) => through ?? '').flatMap((alike) => {
    const [{ through }] = alike;
    const rows = alike.map(({ resource, refreshes = [] }): Row => [resource, ...listed('which refreshes', refreshes)]);
    return section(through ? `As a part of ${through}, it ${verb}` : `It ${verb}`, capped(rows));
  });
}

function capped(rows: readonly Row[]): readonly Row[] {
  const rest = rows.length - MAX_ROWS;
  return rest > 1 ? [...rows.slice(0, MAX_ROWS), [`and ${rest} more (see --json)`]] : rows;
}

function stepRow(step: ChainStep, index: number): Row {
  const how = step.file ? `${HOW[step.how]} at ${formatLocation(step)}` : HOW[step.how];
  return [`${index > 0 ? '→ ' : ''}${step.name}`, how, ...listed('also by', step.alsoBy)];
}

/** Long values are cut short, since --json has them whole. */
function parameterLines(parameters: ResourceMatch['parameters']): string[] {
  const width = Math.max(...Object.keys(parameters).map(({ length }) => length));
  return Object.entries(parameters).flatMap(([name, value]) => {
    const lead = `  ${name.padEnd(width)} => `;
    const lines = typeof value === 'string' ? value.trimEnd().split('\n') : [];
    if (lines.length <= 1) return [lead + clip(value === MASK ? value : JSON.stringify(value), 400)];
    const start = lines.slice(0, LINES_OF_A_VALUE).map((line) => clip(`      | ${line}`, WIDTH).trimEnd());
    return [`${lead}${plural(lines.length, 'line')}${lines.length > start.length ? ', which begin' : ''}:`, ...start];
  });
}

function notesOn({ matchedBy, source, exported, exportedBy, parameters }: ResourceMatch): string[] {
  const purges = !source && String(parameters.purge) === 'true';
  return [
    matchedBy === 'folder' && 'It is a folder above that path, and recurses.',
    source && `The file is a copy of ${source}`,
    matchedBy === 'folder' && purges && 'It purges, so it removes a file there that nothing else supplies.',
    exported && 'It is exported, for other machines to collect.',
    exportedBy && `It comes from an export of ${exportedBy}, on the node list.`,
  ].flatMap((note) => (note ? [wrapped(note, 2)] : []));
}

function matchText(match: ResourceMatch): string {
  const { bold } = coloursFor(process.stdout);
  const { chain, parameters, fragments, notifies, notifiedBy } = match;
  const body = [
    [`  ${formatLocation(match) || 'It has no place in a manifest.'}`, ...notesOn(match)].join('\n'),
    ...section('It comes from', chain.length > 0 ? chain.map(stepRow) : [['the main manifest']]),
    ...(Object.keys(parameters).length > 0 ? [['Parameters', ...parameterLines(parameters)].join('\n')] : []),
    ...section('It is made of', capped(fragments.map((fragment) => [fragment.resource, formatLocation(fragment)]))),
    ...notificationSections('notifies', notifies),
    ...notificationSections('is notified by', notifiedBy),
  ];
  return `${bold(printable(match.resource))}\n${printable(body.join('\n\n'))}`;
}

export function whyText(matches: readonly ResourceMatch[]): string {
  const rest = matches.slice(SHOWN_IN_FULL).map((match): Row => [match.resource, formatLocation(match)]);
  const full = matches.slice(0, SHOWN_IN_FULL).map(matchText);
  return [...full, ...section(`${rest.length} more also match`, rest).map(printable)].join('\n\n\n');
}
