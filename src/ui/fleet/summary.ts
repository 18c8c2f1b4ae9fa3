import type { ReadRecord, RolledBack } from '../../contract/run-record.js';
import { type HostResult, isRetryable, labelOf } from '../../operator/fleet/result.js';
import type { Unchecked } from '../../operator/fleet/status/list-lookup.js';
import { groupBy } from '../../system/group-by.js';
import { shellJoin, shellQuote } from '../../system/process/shell.js';
import { plural, printable, shortCommit, someOf } from '../../system/text/text.js';
import { coloursFor } from '../terminal.js';
import { indented, wrapped } from '../wrap.js';

const MAX_LEFTOVERS = 5;

/** Every string in a result may have come from the host. */
export function asPrintable(results: readonly HostResult[]): HostResult[] {
  const clean = (_: string, value: unknown): unknown => (typeof value === 'string' ? printable(value) : value);
  return JSON.parse(JSON.stringify(results, clean)) as HostResult[];
}

/** A text that has commands in it is a function of the name to give the host there. With no text, it is left out. */
export type Remark = readonly [host: string, text: string | null | undefined | ((name: string) => string)];

/** Each text once, under the hosts that it is about. Texts about the same hosts share a heading. */
export function byText(all: readonly Remark[]): string[] {
  const { bold } = coloursFor(process.stdout);
  const written = ([, text]: Remark, name = 'HOST'): string => (typeof text === 'function' ? text(name) : text) ?? '';
  const texts = groupBy(all, (remark) => written(remark)).map((alike) => {
    const [first] = alike;
    // A command for one host can be pasted as it is.
    const text = alike.length === 1 ? written(first, shellQuote(first[0])) : written(first);
    return { hosts: alike.map(([host]) => host), text };
  });
  const nonEmpty = texts.filter(({ text }) => text);
  return groupBy(nonEmpty, ({ hosts }) => hosts.join('\n')).map((group) =>
    [bold(wrapped(someOf(group[0].hosts))), ...group.map(({ text }) => wrapped(text, 2))].join('\n'),
  );
}

/** A host's own hint is marked, since its commands are for that host: "papply run" would apply code to the controller. */
const quoted = (hint: string): string => `The host says: ${hint}`;

/** A failed run's own hint, and the fleet command that does the same from the controller, if there is one. */
export function hintForRun(
  { error, commit, health, heldBack, rolledBack, branchFrom }: ReadRecord,
  name: string,
): string {
  const lines = error?.hint ? [quoted(error.hint)] : [];
  if (rolledBack && heldBack === 'rejected')
    lines.push(`To try that commit again from here: papply fleet run --ignore-rejected ${name}`);
  else if (health?.ok === false && commit && !rolledBack && branchFrom !== 'pin')
    lines.push(`To roll back from here: papply fleet rollback ${shortCommit(commit)} ${name}`);
  return lines.join('\n');
}

/** The resources that a rollback did not undo. */
function leftoversText({ from, leftovers }: RolledBack): string {
  if (leftovers.length === 0) return '';
  const more = leftovers.length > MAX_LEFTOVERS ? ['and more, which --json lists'] : [];
  const list = indented([...leftovers.slice(0, MAX_LEFTOVERS), ...more].join('\n'));
  return `Puppet cannot undo these. Only ${shortCommit(from)} changed them, so they stay as it left them:\n${list}`;
}

/** What to do about a host's error. */
export function hintFor({ error, run, refused }: HostResult, name: string): string | null {
  if (run?.error && run.error.hint === error?.hint) return hintForRun(run, name);
  return refused && error?.hint ? quoted(error.hint) : (error?.hint ?? null);
}

/** What went wrong on a host, and what to do about it. */
function problemText(result: HostResult, name: string): string {
  const { error, run, outcome } = result;
  // A plan is the one no-op run that nobody is said to have started, and no host keeps it.
  const canBeShown = error && outcome === 'failed' && run && (!run.noop || run.startedBy);
  return [
    error?.message,
    run?.rolledBack && leftoversText(run.rolledBack),
    hintFor(result, name),
    canBeShown && `To see the run: papply fleet show ${name}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function totalsText(results: readonly HostResult[]): string {
  const parts = groupBy(results, ({ outcome }) => outcome).map(
    (alike) => `${alike.length} ${alike[0].outcome.replace('-', ' ')}`,
  );
  const marks = (['behind', 'stale'] as const).map((mark) => {
    const count = results.filter((result) => result[mark] && result.outcome !== 'missing').length;
    return count > 0 ? `; ${count} ${mark}` : '';
  });
  const twins = results.filter(({ twin }) => twin).length;
  if (twins > 0) marks.push(`; ${twins} with a duplicate certname`);
  return wrapped(`${plural(results.length, 'host')}: ${parts.join(', ')}${marks.join('')}.`, 0, 2);
}

/** A view, which ends by saying so if it went without the node list. */
export function withUnchecked(view: string, unchecked: Unchecked | undefined): string {
  if (!unchecked) return view;
  const { yellow } = coloursFor(process.stdout);
  return `${view}\n\n${yellow(wrapped(printable(`${unchecked.message}\n${unchecked.hint}`)))}`;
}

/** The hosts' errors, their notes, and any `more`. */
export function remarks(results: readonly HostResult[], more: readonly Remark[] = []): string[] {
  const errors = results.map(
    (result): Remark => [
      labelOf(result),
      (name) => problemText(result, result.installation ? shellQuote(result.host) : name),
    ],
  );
  const notes = results.map((result): Remark => [labelOf(result), result.notes?.join('\n')]);
  return byText([...errors, ...notes, ...more]);
}

/**
 * The errors, the notes, the totals, and the commands that take up what is left. `retryCommand` is this command without its hosts.
 * With `together`, it would mean something else for only some of them.
 */
export function summaryText(
  results: readonly HostResult[],
  retryCommand: readonly string[],
  together: boolean,
): string {
  const names = (test: (result: HostResult) => boolean): string[] => results.filter(test).map(({ host }) => host);
  const command = (title: string, hosts: string[]): string =>
    hosts.length > 0
      ? `\n${title}\n  ${printable(shellJoin([...retryCommand, ...(together ? names(() => true) : hosts)]))}`
      : '';
  const running = names(({ outcome }) => outcome === 'running');
  const retried = names(isRetryable);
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
