import { type Change, MAX_LISTED, type ReadRecord } from '../contract/run-record.js';
import { groupBy } from '../system/group-by.js';
import { plural, printable } from '../system/text/text.js';
import { codeText, shortChecksums, triggersText } from './run.js';
import { coloursFor } from './terminal.js';
import { columnsOf, indented, widthOf, wrapped } from './wrap.js';

type Action = 'created' | 'removed' | 'failed' | 'changed' | 'refreshed';

function actionOf(changes: readonly Change[]): Action {
  if (changes.some(({ status }) => status === 'failure')) return 'failed';
  const ensure = changes.find(({ property }) => property === 'ensure');
  if (/^(absent|purged)$/.test(ensure?.from ?? '')) return 'created';
  return /^(absent|purged)$/.test(ensure?.to ?? '') ? 'removed' : 'changed';
}

function changeLines({ property, status, message, from, to, diff }: Change): string[] {
  const { red, green, cyan } = coloursFor(process.stdout);
  if (status === 'failure' || !property) return [wrapped(printable(message).trimEnd(), 4)];
  const value = (text = ''): string => shortChecksums(printable(text)) || '(none)';
  const values = `${printable(property)}: ${red(value(from))} → ${green(value(to))}`;
  if (!diff) return [indented(values, 4)];
  const paints = new Map(Object.entries({ '+': green, '-': red, '@': cyan }));
  const paint = (line: string): string => paints.get(line.charAt(0))?.(line) ?? line;
  return [
    // A new file's content comes with the change that creates it.
    ...(property === 'ensure' ? [values, 'content:'] : [`${printable(property)}:`]),
    ...printable(diff)
      .trimEnd()
      .split('\n')
      .map((line) => `  ${paint(line)}`),
  ].map((line) => `    ${line}`);
}

/** Each resource that would change, with its old and new values and any diff. Then each that would be refreshed. */
export function changesText({ changes, refreshes }: Pick<ReadRecord, 'changes' | 'refreshes'>): string {
  const { red, green, yellow, cyan, bold } = coloursFor(process.stdout);
  const marks = {
    created: green('+'),
    removed: red('-'),
    failed: red('!'),
    changed: yellow('~'),
    refreshed: cyan('*'),
  };
  const block = (resource: string, action: Action, lines: readonly string[]): string => {
    const title = `${marks[action]} ${bold(printable(resource))} ${action === 'failed' ? 'would fail' : `would be ${action}`}`;
    return [title, ...lines].join('\n');
  };
  const byResource = groupBy(changes, ({ resource }) => resource);
  return [
    ...byResource.map((its) => block(its[0].resource, actionOf(its), its.flatMap(changeLines))),
    ...refreshes.map((refresh) =>
      block(refresh.resource, 'refreshed', [wrapped(`triggered by ${triggersText(refresh)}`, 4, 2)]),
    ),
    ...Object.entries({ changes, refreshes }).flatMap(([name, { length }]) =>
      length < MAX_LISTED ? [] : `No more than ${MAX_LISTED} ${name} are listed.`,
    ),
  ].join('\n');
}

export function planText(record: ReadRecord): string {
  const { pending = 0, failed = 0, total = 0 } = record.resources ?? {};
  const refreshed = record.refreshes.length;
  const effects =
    pending + failed + refreshed === 0
      ? ['no changes']
      : [
          `${pending} to change`,
          ...(refreshed > 0 ? [`${refreshed}${refreshed < MAX_LISTED ? '' : ' or more'} to refresh`] : []),
          `${failed} failing`,
        ];
  const totals = [...effects, plural(total, 'resource')].join(', ');
  const title = `Plan for ${codeText(record)}:`;
  // The totals stay together.
  const gap = widthOf(`${title} ${totals}.`) > columnsOf() ? '\n' : ' ';
  return [changesText(record), wrapped(`${title}${gap}${totals}.`)].filter(Boolean).join('\n\n');
}

/** Diffs can hold secrets, so they leave the machine only on request. */
export function withoutDiffs(record: ReadRecord): ReadRecord {
  return { ...record, changes: record.changes.map(({ diff, ...change }) => change) };
}
