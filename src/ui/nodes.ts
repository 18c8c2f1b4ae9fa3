import type { Plan, ReaderChange } from '../operator/nodes/grants.js';
import type { RosterEntry } from '../operator/nodes/roster.js';
import { groupBy } from '../system/group-by.js';
import { clip, plural, someOf } from '../system/text/text.js';
import { table, titleRow } from './table.js';
import { wrapped } from './wrap.js';

/** Enough to tell keys apart, and to fit a terminal. `accept` shows all of it. */
const FINGERPRINT_SHOWN = 28;

const VERBS: Record<string, string> = { added: 'Add', removed: 'Remove', 'new-key': 'Replace the key of' };

function readerName(reader: string): string {
  return reader.replace(/^(admin|pool)s\//, 'the $1 ');
}

function groupsText({ change, gains, loses }: ReaderChange, count = 1): string {
  const s = count === 1 ? 's' : '';
  const parts = [
    gains.length > 0 && `gain${s} ${gains.join(', ')}`,
    loses.length > 0 && `lose${s} ${loses.join(', ')}`,
  ];
  return parts.filter(Boolean).join('; ') || (change === 'removed' ? 'had no group' : 'gains no group');
}

/** All that a change would do. Each new key is shown, however many there are. */
export function planText({ changes, created, rotated }: Plan, subject: string): string {
  const keyed = changes.filter(({ change }) => change !== 'groups');
  const regrouped = groupBy(
    changes.filter(({ change }) => change === 'groups'),
    (each) => groupsText(each),
  );
  const lines = [
    ...(created.length > 0 ? [`New ${created.length === 1 ? 'group' : 'groups'}: ${created.join(', ')}`] : []),
    ...keyed.map((each) =>
      `${VERBS[each.change]} ${readerName(each.name)}: ${groupsText(each)}\n  ${each.fingerprint ?? ''}`.trimEnd(),
    ),
    ...regrouped.map(
      (same) => `${same.map(({ name }) => readerName(name)).join(', ')}: ${groupsText(same[0], same.length)}`,
    ),
    ...(rotated.length > 0 ? [`New key for: ${rotated.join(', ')}`] : []),
  ];
  const effects = lines.join('\n') || 'Nobody gains or loses a group.';
  const [title, ...details] = subject.split(/\n+/);
  return wrapped([...(keyed.length > 0 ? [] : [title]), ...details, effects].join('\n'));
}

function rosterRow({ certname, state, groups, gains, pool, fingerprint }: RosterEntry): string[] {
  const shown =
    state === 'accepted' || groups.length > 0 ? groups.join(',') : gains.map((group) => `+${group}`).join(',');
  return [certname, state, shown || '-', pool ? `pool ${pool}` : clip(fingerprint ?? '-', FINGERPRINT_SHOWN)];
}

/** `searched` says whether anyone who waits could have been found. */
export function rosterText(roster: readonly RosterEntry[], searched: boolean): string {
  const count = (state: RosterEntry['state']): number => roster.filter((entry) => entry.state === state).length;
  const problems = groupBy(
    roster.filter(({ problem }) => problem),
    ({ problem }) => JSON.stringify(problem),
  ).map(
    (same) =>
      `${someOf(
        same.map(({ certname }) => certname),
        5,
      )}: ${same[0].problem?.message}\n${same[0].problem?.hint}`,
  );
  const summary = searched
    ? `${count('accepted')} accepted, ${count('waiting')} waiting, ${plural(count('conflict'), 'conflict')}.`
    : `${count('accepted')} accepted. To see which are waiting, add --from STORE or --hosts FILE.`;
  const rows =
    roster.length > 0 ? [table([titleRow(['NODE', 'STATE', 'GROUPS', 'KEY']), ...roster.map(rosterRow)])] : [];
  return [...rows, ...problems.map((text) => wrapped(text)), wrapped(summary)].join('\n\n');
}

/** A table with titles, or `none` if it has no rows. */
export function entriesText(titles: readonly string[], rows: readonly string[][], none: string): string {
  return rows.length > 0 ? table([titleRow(titles), ...rows]) : wrapped(none);
}
