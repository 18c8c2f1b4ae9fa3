import { detail } from './detail.js';
import { type Content, type Html, html } from './html.js';
import { icon } from './icons.js';
import type { Row, RowState } from './row.js';
import { type Column, FILTERS, type Filter, inOrder, matching, orderOf, type View } from './view.js';
import { commitCode, number, STATE_NAMES, timeAgo } from './words.js';

export const ROWS_PER_PAGE = 50;

const COLUMNS: [Column, string][] = [
  ['machine', 'Machine'],
  ['state', 'State'],
  ['role', 'Role'],
  ['system', 'System'],
  ['branch', 'Branch'],
  ['commit', 'Commit'],
  ['active', 'Last active'],
];

/** A fleet that tells of no role, or of no system, has no column for it. */
function columnsFor(rows: readonly Row[]): [Column, string][] {
  const isUsed: Partial<Record<Column, boolean>> = {
    role: rows.some(({ rowState }) => rowState.roles.length > 0),
    system: rows.some(({ rowState }) => rowState.system !== null || rowState.isRebootDue),
  };
  return COLUMNS.filter(([column]) => isUsed[column] ?? true);
}

function heading([column, title]: [Column, string], view: View): Html {
  const order = orderOf(view);
  const isSorted = order.column === column;
  const next = isSorted && !order.reversed ? `-${column}` : column;
  return html`<th scope="col" class="${column}" ${isSorted && html`aria-sort="${order.reversed ? 'descending' : 'ascending'}"`}>
    <button id="sort-${column}" data-set="sort" value="${next}">${title}${icon('chevron')}</button></th>`;
}

function codeCell({ commit, folder, isBehind }: RowState): Content {
  const code = folder ? html`<span title="${folder}">a folder</span>` : commit && commitCode(commit);
  return html`${code}${isBehind && html` <span class="tag">behind</span>`}`;
}

/** The domain steps back, and a long name breaks at its dots. */
function hostName(host: string): Html {
  const [first, ...rest] = host.split('.');
  const isAddress = /^[\d.]+$/.test(host);
  return html`<bdi>${first}<span class="${!isAddress && 'quiet domain'}">${rest.map((part) => html`<wbr>.${part}`)}</span></bdi>`;
}

const CELLS: Record<Exclude<Column, 'machine'>, (row: Row, now: number) => Content> = {
  state: ({ rowState }) =>
    rowState.states.map((state) => html`<span class="condition ${state}">${icon(state)}${STATE_NAMES[state]}</span> `),
  role: ({ rowState }) => rowState.roles.join(', '),
  system: ({ rowState }) => [
    rowState.system,
    rowState.isRebootDue && html` <span class="tag reboot">reboot due</span>`,
  ],
  branch: ({ rowState }) => rowState.otherBranch ?? rowState.branch,
  commit: ({ rowState }) => codeCell(rowState),
  active: ({ activeAt }, now) => timeAgo(activeAt, now),
};

/** The name is beside its button, since text in a button cannot be selected. */
function machineRows(row: Row, columns: readonly [Column, string][], isOpen: boolean, now: number): Html {
  const { host, rowState } = row;
  const id = encodeURIComponent(host);
  const cells = columns.map(
    ([column]) => column !== 'machine' && html`<td class="${column}">${CELLS[column](row, now)}</td> `,
  );
  const notes = rowState.notes.map((note) => html`<p>${note}</p>`);
  return html`<tr id="row-${id}" class="row${isOpen && ' open'}">
    <th scope="row" class="machine"><div><button id="machine-${id}" aria-label="${host}" aria-expanded="${String(isOpen)}"
      data-set="open" value="${!isOpen && host}">${icon('chevron')}</button>${hostName(host)}</div></th>
    ${cells}
    <td class="notes">${notes.length > 0 ? notes : rowState.subject && html`<p class="quiet subject">${rowState.subject}</p>`}</td>
  </tr>${isOpen && html`<tr id="detail-${id}" class="detail"><td colspan="${columns.length + 1}">${detail(row, now)}</td></tr>`}`;
}

/** The filters that have no field of their own. */
function chips({ progress, cause, change }: View): Html[] {
  const short = change?.replace(/([0-9a-f]{7})[0-9a-f]+$/, '$1');
  const labels: [Filter, string | undefined][] = [
    ['progress', progress && `Newest commit: ${progress.replace('-', ' ')}`],
    ['cause', cause && `Cause: ${cause}`],
    ['change', short?.replace(/^(back-from-)?/, (back) => (back ? 'Rolled back from ' : 'Changed by '))],
  ];
  return labels.flatMap(([filter, label]) =>
    label
      ? html`<button class="chip" data-set="${filter}" value=""><span class="unseen">Remove the filter </span>${label}${icon('close')}</button>`
      : [],
  );
}

function pager(page: number, pages: number): Html {
  const button = (name: string, to: number): Html =>
    html`<button id="page-${name}" data-set="page" value="${to}" ${(to < 1 || to > pages) && html`disabled`}>${name}</button>`;
  return html`<nav class="pager scripted" aria-label="Pages of the table">
    ${button('Previous', page - 1)}<span>Page ${number(page)} of ${number(pages)}</span>${button('Next', page + 1)}
  </nav>`;
}

/** The machines to list, and the page to show. The opened one is always among them, and on that page. */
function listFor(rows: readonly Row[], view: View): { found: number; listed: Row[]; page: number; remark?: Html } {
  const found = new Set(matching(rows, view));
  const open = rows.find(({ host }) => host === view.open);
  const listed = inOrder(
    rows.filter((row) => found.has(row) || row === open),
    view,
  );
  const page = open ? Math.ceil((listed.indexOf(open) + 1) / ROWS_PER_PAGE) : Math.floor(Number(view.page)) || 1;
  const list = { found: found.size, listed, page };
  if (!view.open || (open && found.has(open))) return list;
  const name = html`<bdi>${view.open.slice(0, 300)}</bdi>`;
  const remark = open
    ? html`${name} does not match, and is listed while it is open.`
    : html`No machine is named ${name}.`;
  return { ...list, remark };
}

/** One page of the table, and a tally such as `12 of 200`. The first page is written into the file, and the script draws the others. */
export function results(rows: readonly Row[], view: View, now: number): { tally: string; table: Html } {
  const { found, listed, remark, page: wanted } = listFor(rows, view);
  const pages = Math.max(1, Math.ceil(listed.length / ROWS_PER_PAGE));
  const page = Math.min(Math.max(1, wanted), pages);
  const shown = listed.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE);
  const isFiltered = FILTERS.some((filter) => view[filter]);
  const columns = columnsFor(rows);
  const table = html`<table aria-labelledby="machines-title" data-page="${page}">
    <thead><tr>${columns.map((column) => heading(column, view))}<th scope="col" class="notes">Notes</th></tr></thead>
    <tbody>${shown.map((row) => machineRows(row, columns, row.host === view.open, now))}</tbody>
  </table>`;
  return {
    tally: isFiltered ? `${number(found)} of ${number(rows.length)}` : `${number(rows.length)} in all`,
    table: html`${isFiltered && html`<p class="chips">${chips(view)}<button id="clear" class="link">Show all machines</button></p>`}
      ${remark && html`<p id="remark" class="chips quiet"><span>${remark}</span></p>`}
      ${shown.length > 0 ? table : html`<p class="nothing">${isFiltered ? 'No machine matches.' : 'There are no machines yet.'}</p>`}
      ${pages > 1 && pager(page, pages)}`,
  };
}
