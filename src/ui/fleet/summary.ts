import { failed, type HostOutcome, type HostResult } from '../../fleet/result.js';
import { shellJoin } from '../../system/shell.js';
import { plural, printable, someOf } from '../../system/text.js';
import { coloursFor, errorText } from '../terminal.js';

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
    ...byText(results.flatMap(({ host, error }) => (error ? [[host, errorText(error)] as const] : []))),
    totalsText(results) +
      (running.length > 0 ? `\nStill running: ${running.join(', ')}` : '') +
      command('To retry the hosts that failed:', names(failed)) +
      command('To go on with those that were not started:', unstarted),
  ].join('\n\n');
}
