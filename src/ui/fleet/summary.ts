import { failed, type HostOutcome, type HostResult } from '../../fleet/result.js';
import { shellJoin } from '../../system/shell.js';
import { plural, printable, shortCommit, someOf } from '../../system/text.js';
import { coloursFor, errorText } from '../terminal.js';

const MOST_LEFTOVERS = 5;

/** Every string in a result may have come from the host. */
export function asPrintable(results: readonly HostResult[]): HostResult[] {
  const clean = (_: string, value: unknown): unknown => (typeof value === 'string' ? printable(value) : value);
  return JSON.parse(JSON.stringify(results), clean) as HostResult[];
}

export function indented(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

/** Each text once, under the hosts that it is about. */
export function byText(notes: readonly (readonly [host: string, text: string])[]): string[] {
  const { bold } = coloursFor(process.stdout);
  const hostsOf = new Map<string, string[]>();
  for (const [host, text] of notes) hostsOf.get(text)?.push(host) ?? hostsOf.set(text, [host]);
  return [...hostsOf].map(([text, hosts]) => `${bold(someOf(hosts))}\n${indented(text)}`);
}

/** What went wrong on a host, and what its way back did not undo. */
function troubleText({ error, run }: HostResult): string {
  const { from = '', leftovers = [] } = run?.rolledBack ?? {};
  const named = leftovers.slice(0, MOST_LEFTOVERS);
  const more = leftovers.length > named.length ? ['and more, which --json lists'] : [];
  const title = `Puppet has no undo. Only ${shortCommit(from)} changed these, and they stay so:`;
  const left = named.length > 0 && `${title}\n${indented([...named, ...more].join('\n'))}`;
  return [error && errorText(error), left].filter(Boolean).join('\n');
}

function totalsText(results: readonly HostResult[]): string {
  const counts = new Map<HostOutcome, number>();
  for (const { outcome } of results) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  const parts = [...counts].map(([outcome, count]) => `${count} ${outcome.replace('-', ' ')}`);
  const behind = results.filter((result) => result.behind).length;
  return `${plural(results.length, 'host')}: ${parts.join(', ')}${behind > 0 ? `; ${behind} behind` : ''}.`;
}

/**
 * The notes, the errors, the totals, and the commands that take up what is left. `again` is this command without its hosts.
 * With `together`, it would mean something else for only some of them.
 */
export function summaryText(results: readonly HostResult[], again: readonly string[], together: boolean): string {
  const names = (test: (result: HostResult) => boolean): string[] => results.filter(test).map(({ host }) => host);
  const command = (title: string, hosts: string[]): string =>
    hosts.length > 0
      ? `\n${title}\n  ${printable(shellJoin([...again, ...(together ? names(() => true) : hosts)]))}`
      : '';
  const running = names(({ outcome }) => outcome === 'running');
  const unstarted = names(({ outcome }) => outcome === 'not-started');
  return [
    ...byText(results.flatMap(({ host, notes }) => (notes ? [[host, notes.join('\n')] as const] : []))),
    ...byText(results.map((result) => [result.host, troubleText(result)] as const).filter(([, text]) => text)),
    totalsText(results) +
      (running.length > 0 ? `\nStill running: ${running.join(', ')}` : '') +
      command('To retry the hosts that failed:', names(failed)) +
      command('To go on with those that were not started:', unstarted),
  ].join('\n\n');
}
