import type { ReadRecord, RolledBack } from '../../contract/run-record.js';
import { entries, records } from '../../state/history/store.js';
import type { Paths } from '../../state/paths.js';
import { shortCommit } from '../../system/text/text.js';

type RunChanges = Pick<ReadRecord, 'changes' | 'refreshes'>;

const MAX_NAMED = 200;

function touchedIn({ changes, refreshes }: RunChanges): [resource: string, property: string | null][] {
  // A corrective change only put back what an earlier run had set.
  const made = changes.filter(({ status, corrective }) => status === 'success' && !corrective);
  return [
    ...made.map(({ resource, property }): [string, string | null] => [resource, property]),
    ...refreshes.map(({ resource }): [string, null] => [resource, null]),
  ];
}

/** The resources that `bad` runs changed, and that the rollback did not change again. Puppet has no undo. */
export function leftovers(bad: readonly RunChanges[], back: RunChanges): string[] {
  const again = new Set(
    [...back.changes, ...back.refreshes.map((each) => ({ ...each, property: null }))].flatMap(
      ({ resource, property }) => [resource, `${resource}/${property}`],
    ),
  );
  const isUndone = ([resource, property]: [string, string | null]): boolean =>
    again.has(`${resource}/ensure`) || again.has(property === null ? resource : `${resource}/${property}`);
  const names = bad.flatMap(touchedIn).flatMap((each) => (isUndone(each) ? [] : each[0]));
  return [...new Set(names)].slice(0, MAX_NAMED);
}

/** The real runs of a commit since it last came to the machine. */
export function runsOf(commit: string, paths: Paths): ReadRecord[] {
  const real = records(entries(paths, 'history')).filter((run) => !run.noop && (run.snapshot ?? run.commit));
  const before = real.findIndex((run) => (run.snapshot ?? run.commit) !== commit);
  // A run that went back to it also lists what the commit that it left had changed.
  return (before < 0 ? real : real.slice(0, before)).filter((run) => !run.rolledBack);
}

export function leftoversText({ from, leftovers }: RolledBack): string {
  const names = leftovers.slice(0, 10).map((name) => `  ${name}`);
  const more = leftovers.length > names.length ? [`  and more, which "papply show --json" lists`] : [];
  return [
    `Puppet cannot undo these. Only ${shortCommit(from)} changed them, so they stay as it left them:`,
    ...names,
    ...more,
  ].join('\n');
}
