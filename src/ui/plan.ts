import type { Change, ReadRecord } from '../contract/run-record.js';
import { plural, printable } from '../system/text.js';
import { codeText } from './run.js';
import { coloursFor } from './terminal.js';

type Action = 'created' | 'removed' | 'failed' | 'changed';

function actionOf(changes: readonly Change[]): Action {
  if (changes.some(({ status }) => status === 'failure')) return 'failed';
  const ensure = changes.find(({ property }) => property === 'ensure');
  if (/^(absent|purged)$/.test(ensure?.from ?? '')) return 'created';
  return /^(absent|purged)$/.test(ensure?.to ?? '') ? 'removed' : 'changed';
}

function changeLines({ property, status, message, from, to, diff }: Change): string[] {
  const { red, green, cyan } = coloursFor(process.stdout);
  if (status === 'failure' || !property) return [printable(message)];
  // A checksum is only there to be told from another.
  const value = (text = ''): string => printable(text).replace(/^(\{\w+\}[0-9a-f]{10})[0-9a-f]+$/, '$1…') || '(none)';
  if (!diff) return [`${printable(property)}: ${red(value(from))} → ${green(value(to))}`];
  const paints = new Map(Object.entries({ '+': green, '-': red, '@': cyan }));
  const paint = (line: string): string => paints.get(line.charAt(0))?.(line) ?? line;
  return [
    `${printable(property)}:`,
    ...printable(diff)
      .trimEnd()
      .split('\n')
      .map((line) => `  ${paint(line)}`),
  ];
}

/** Each resource that would change, with its old and new values and any diff. */
export function changesText(changes: readonly Change[]): string {
  const { red, green, yellow, bold } = coloursFor(process.stdout);
  const marks = { created: green('+'), removed: red('-'), failed: red('!'), changed: yellow('~') };
  const byResource = new Map<string, Change[]>();
  for (const change of changes) byResource.set(change.resource, [...(byResource.get(change.resource) ?? []), change]);
  const blocks = [...byResource].map(([resource, its]) => {
    const action = actionOf(its);
    const title = `${marks[action]} ${bold(printable(resource))} ${action === 'failed' ? 'would fail' : `would be ${action}`}`;
    return [title, ...its.flatMap(changeLines).map((line) => `    ${line}`)].join('\n');
  });
  return blocks.join('\n');
}

export function planText(record: ReadRecord): string {
  const { pending = 0, failed = 0, total = 0 } = record.resources ?? {};
  const totals =
    pending + failed === 0
      ? `no changes, ${plural(total, 'resource')}`
      : `${pending} to change, ${failed} failing, ${plural(total, 'resource')}`;
  return [changesText(record.changes), `Plan for ${codeText(record)}: ${totals}.`].filter(Boolean).join('\n\n');
}

/** Diffs can hold secrets, so they leave the machine only on request. */
export function withoutDiffs(record: ReadRecord): ReadRecord {
  return { ...record, changes: record.changes.map(({ diff, ...change }) => change) };
}
