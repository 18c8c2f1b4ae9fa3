// What may a resource be called outside root's own files? An Exec's title is often its command, passwords and all.
import type { Change, ReadRecord } from '../contract/run-record.js';

type Named = Pick<Change, 'resource' | 'labelled' | 'declaredAt'>;

/** The program, unless the command begins with something else, such as a variable. */
function programOf(title: string): string {
  return /^[\w./:+-]+(?=\s|$)/.exec(title)?.[0] ?? '';
}

const startOf = (title: string): string => `Exec[${`${programOf(title)} …`.trim()}`;

/** `Exec[/usr/bin/mysql … at site/db/manifests/init.pp:12]`. */
export function withPublicName<T extends Named>(named: T): T {
  const { resource, labelled, declaredAt } = named;
  const title = /^Exec\[(.*?)\]?$/s.exec(resource)?.[1];
  if (title === undefined || labelled || title === programOf(title)) return named;
  return { ...named, resource: `${startOf(title)}${declaredAt ? ` at ${declaredAt}` : ''}]`, labelled: true };
}

export function withPublicNames(run: ReadRecord): ReadRecord {
  return { ...run, changes: run.changes.map(withPublicName), refreshes: run.refreshes.map(withPublicName) };
}

/** Whether `name` could be what is left of the Exec with this title. */
export function mayStandFor(name: string, title: string): boolean {
  return name.startsWith(startOf(title));
}
