import { changeIn, type Row, type RowState } from './row.js';
import { CONDITION_NAMES } from './words.js';

export const FILTERS = ['search', 'state', 'branch', 'progress', 'cause', 'change'] as const;
export type Filter = (typeof FILTERS)[number];

const FIELDS = [...FILTERS, 'sort', 'page', 'open'] as const;

/** What the reader has asked to see. It lives in the URL's hash, so a reload or a link keeps it. */
export type View = Partial<Record<(typeof FIELDS)[number], string>>;

/** The `state` that stands for every machine that needs a look. */
export const PROBLEMS = 'problems';

export function viewIn(hash: string): View {
  const given = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(FIELDS.flatMap((field) => (given.get(field) ? [[field, given.get(field)]] : [])));
}

export function hashOf(view: View): string {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

/** The rows come in order of name, and ties keep that order. What is missing comes last. */
const SORT_KEYS = {
  machine: () => 0,
  state: ({ rowState }: Row) => rowState.rank,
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

const searchTexts = new WeakMap<Row, string>();

function searchTextOf(row: Row): string {
  const known = searchTexts.get(row);
  if (known !== undefined) return known;
  const { conditions, branch, otherBranch, commit, folder, subject, notes } = row.rowState;
  const states = conditions.map((condition) => CONDITION_NAMES[condition]);
  const text = [row.host, ...states, branch, otherBranch, commit?.slice(0, 7), folder, subject, ...notes]
    .join('\n')
    .toLowerCase();
  searchTexts.set(row, text);
  return text;
}

/** A few digits would be found in the middle of most commits, so a commit is found only by its start. */
function hasWord(row: Row, word: string): boolean {
  return searchTextOf(row).includes(word) || row.rowState.commit?.startsWith(word) === true;
}

function isIn({ conditions, needsLook }: RowState, state: string): boolean {
  return state === PROBLEMS ? needsLook : conditions.some((condition) => condition === state);
}

/** The rows that a view asks for, in its order. */
export function rowsFor(rows: readonly Row[], view: View): Row[] {
  const { search = '', state, branch, progress, cause, change } = view;
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const found = rows.filter(
    (row) =>
      (!state || isIn(row.rowState, state)) &&
      (!branch || row.rowState.branch === branch) &&
      (!progress || row.rowState.progress === progress) &&
      (!cause || row.rowState.cause === cause) &&
      (!change || row.runs.some((run) => changeIn(run) === change)) &&
      words.every((word) => hasWord(row, word)),
  );
  const { column, reversed } = orderOf(view);
  const keyed = found.map((row) => ({ row, key: SORT_KEYS[column](row) }));
  const sorted = keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ row }) => row);
  return reversed ? sorted.reverse() : sorted;
}
