import { type HostOutcome, type HostResult, worthRetrying } from '../../operator/fleet/result.js';
import { groupBy } from '../../system/group-by.js';
import { shellJoin } from '../../system/process/shell.js';
import { plural, printable, shortCommit, someOf } from '../../system/text/text.js';
import { coloursFor } from '../terminal.js';
import { indented, wrapped } from '../wrap.js';
import { adviceFor, forTheController, naming } from './advice.js';

const MAX_LEFTOVERS = 5;

/** Every string in a result may have come from the host. */
export function asPrintable(results: readonly HostResult[]): HostResult[] {
  const clean = (_: string, value: unknown): unknown => (typeof value === 'string' ? printable(value) : value);
  return JSON.parse(JSON.stringify(results, clean)) as HostResult[];
}

export type Remark = readonly [host: string, text: string];

/** Each text once, under the hosts that it is about. Texts about the same hosts share a heading. */
export function byText(all: readonly Remark[]): string[] {
  const { bold } = coloursFor(process.stdout);
  const texts = groupBy(all, ([, text]) => text).map((lot) => ({ hosts: lot.map(([host]) => host), text: lot[0][1] }));
  return groupBy(texts, ({ hosts }) => hosts.join('\n')).map((lot) => {
    const [{ hosts }] = lot;
    return [bold(wrapped(someOf(hosts))), ...lot.map(({ text }) => wrapped(naming(hosts, text), 2))].join('\n');
  });
}

/** What went wrong on a host, and what its way back did not undo. */
function troubleText(result: HostResult): string {
  const { error, run } = result;
  const { from = '', leftovers = [] } = run?.rolledBack ?? {};
  const named = leftovers.slice(0, MAX_LEFTOVERS);
  const more = leftovers.length > named.length ? ['and more, which --json lists'] : [];
  const title = `Puppet has no undo. Only ${shortCommit(from)} changed these, and they stay so:`;
  const left = named.length > 0 && `${title}\n${indented([...named, ...more].join('\n'))}`;
  return [error?.message, left, error && adviceFor(result)].filter(Boolean).join('\n');
}

export function totalsText(results: readonly HostResult[]): string {
  const counts = new Map<HostOutcome, number>();
  for (const { outcome } of results) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  const parts = [...counts].map(([outcome, count]) => `${count} ${outcome.replace('-', ' ')}`);
  const marks = (['behind', 'stale'] as const).map((mark) => {
    const count = results.filter((result) => result[mark] && result.outcome !== 'missing').length;
    return count > 0 ? `; ${count} ${mark}` : '';
  });
  return wrapped(`${plural(results.length, 'host')}: ${parts.join(', ')}${marks.join('')}.`, 0, 2);
}

/** The hosts' errors, their notes, and any `more`. */
export function remarks(results: readonly HostResult[], more: readonly Remark[] = []): string[] {
  const errors = results.map((result): Remark => [result.host, troubleText(result)]);
  const notes = results.map(({ host, notes = [] }): Remark => [host, forTheController(notes.join('\n'))]);
  return byText([...errors, ...notes, ...more].filter(([, text]) => text));
}

/**
 * The errors, the notes, the totals, and the commands that take up what is left. `again` is this command without its hosts.
 * With `together`, it would mean something else for only some of them.
 */
export function summaryText(results: readonly HostResult[], again: readonly string[], together: boolean): string {
  const names = (test: (result: HostResult) => boolean): string[] => results.filter(test).map(({ host }) => host);
  const command = (title: string, hosts: string[]): string =>
    hosts.length > 0
      ? `\n${title}\n  ${printable(shellJoin([...again, ...(together ? names(() => true) : hosts)]))}`
      : '';
  const running = names(({ outcome }) => outcome === 'running');
  const retried = names(worthRetrying);
  const unstarted = together && retried.length > 0 ? [] : names(({ outcome }) => outcome === 'not-started');
  return [
    ...remarks(results),
    totalsText(results) +
      (running.length > 0 ? `\n${wrapped(`Still running: ${running.join(', ')}`, 0, 2)}` : '') +
      // If all failed, the cause is more likely in the command, which the user has at hand.
      command('To retry the hosts that failed:', retried.length < results.length ? retried : []) +
      command('To go on with those that were not started:', unstarted),
  ].join('\n\n');
}
