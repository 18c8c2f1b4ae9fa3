import type { Row, RowState } from './row.js';
import { searchFor } from './search.js';

export const FILTERS = ['search', 'state', 'role', 'system', 'branch', 'progress', 'cause', 'change'] as const;
export type Filter = (typeof FILTERS)[number];

const FIELDS = [...FILTERS, 'sort', 'page', 'open'] as const;

/** What the reader has asked to see. It lives in the URL's hash, so a reload or a link keeps it. */
export type View = Partial<Record<(typeof FIELDS)[number], string>>;

/** What `state` can be, beside a state. */
export const MARKS = new Map<string, { name: string; applies(rowState: RowState): boolean }>([
  ['problems', { name: 'Needs attention', applies: ({ needsLook }) => needsLook }],
  ['reboot', { name: 'Reboot due', applies: ({ isRebootDue }) => isRebootDue }],
  ['waiting', { name: 'Waiting to be accepted', applies: ({ isWaiting }) => isWaiting }],
]);

export function viewIn(hash: string): View {
  const given = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(FIELDS.flatMap((field) => (given.get(field) ? [[field, given.get(field)]] : [])));
}

export function hashOf(view: View): string {
  return `#${new URLSearchParams(FIELDS.flatMap((field) => (view[field] ? [[field, view[field]]] : [])))}`;
}

/** The rows come in order of name, and ties keep that order. What is missing comes last. */
const SORT_KEYS = {
  machine: () => 0,
  state: ({ rowState }: Row) => rowState.rank,
  role: ({ rowState }: Row) => rowState.roles[0] ?? '\uffff',
  // So that 9 comes before 10.
  system: ({ rowState }: Row) => rowState.system?.replace(/\d+/, (digits) => digits.padStart(6, '0')) ?? '\uffff',
  branch: ({ rowState }: Row) => rowState.branch ?? '\uffff',
  commit: ({ rowState }: Row) => rowState.commit ?? '\uffff',
  active: ({ activeAt }: Row) => -(activeAt ?? 0),
};
export type Column = keyof typeof SORT_KEYS;

/** `sort` is a column, with a minus in front for the reverse order. */
export function orderOf({ sort = '' }: View): { column: Column; reversed: boolean } {
  const name = sort.replace(/^-/, '');
  const isKnown = Object.hasOwn(SORT_KEYS, name);
  return { column: isKnown ? (name as Column) : 'state', reversed: isKnown && name !== sort };
}

function isIn(rowState: RowState, state: string): boolean {
  return MARKS.get(state)?.applies(rowState) ?? rowState.states.some((each) => each === state);
}

/** The rows that a view's filters let through. */
export function matching(rows: readonly Row[], view: View): Row[] {
  const { search = '', state, role, system, branch, progress, cause, change } = view;
  const isFound = searchFor(search, rows);
  return rows.filter(
    (row) =>
      (!state || isIn(row.rowState, state)) &&
      (!role || row.rowState.roles.includes(role)) &&
      (!system || row.rowState.system === system) &&
      (!branch || row.rowState.branch === branch) &&
      (!progress || row.rowState.progress === progress) &&
      (!cause || row.rowState.cause === cause) &&
      (!change || row.changes.includes(change)) &&
      isFound(row),
  );
}

export function inOrder(rows: readonly Row[], view: View): Row[] {
  const { column, reversed } = orderOf(view);
  const keyed = rows.map((row) => ({ row, key: SORT_KEYS[column](row) }));
  const sorted = keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ row }) => row);
  return reversed ? sorted.reverse() : sorted;
}
