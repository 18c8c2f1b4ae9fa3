import { detail } from './detail.js';
import { type Content, type Html, html } from './html.js';
import { icon } from './icons.js';
import type { Row, RowState } from './row.js';
import { type Column, FILTERS, type Filter, orderOf, rowsFor, type View } from './view.js';
import { CONDITION_NAMES, commitCode, number, timeAgo } from './words.js';

export const ROWS_PER_PAGE = 50;

const COLUMNS: [Column, string][] = [
  ['machine', 'Machine'],
  ['state', 'State'],
  ['branch', 'Branch'],
  ['commit', 'Commit'],
  ['active', 'Last active'],
];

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

function machineRows(row: Row, view: View, now: number): Html {
  const { host, rowState, activeAt } = row;
  const isOpen = view.open === host;
  const states = rowState.conditions.map(
    (condition) => html`<span class="condition ${condition}">${icon(condition)}${CONDITION_NAMES[condition]}</span> `,
  );
  const notes = rowState.notes.map((note) => html`<p>${note}</p>`);
  return html`<tr class="row${isOpen && ' open'}">
    <th scope="row" class="machine"><button id="machine-${encodeURIComponent(host)}" aria-expanded="${String(isOpen)}"
      data-set="open" value="${!isOpen && host}">${icon('chevron')}${hostName(host)}</button></th>
    <td class="state">${states}</td>
    <td class="branch">${rowState.otherBranch ?? rowState.branch}</td>
    <td class="commit">${codeCell(rowState)}</td>
    <td class="quiet active">${timeAgo(activeAt, now)}</td>
    <td class="notes">${notes.length > 0 ? notes : rowState.subject && html`<p class="quiet subject">${rowState.subject}</p>`}</td>
  </tr>${isOpen && html`<tr class="detail"><td colspan="6">${detail(row, now)}</td></tr>`}`;
}

/** The filters that have no field of their own. */
function chips({ progress, cause, change }: View): Html[] {
  const short = change?.replace(/([0-9a-f]{7})[0-9a-f]+$/, '$1');
  const labels: [Filter, string | undefined][] = [
    ['progress', progress && `Newest commit: ${progress.replace('-', ' ')}`],
    ['cause', cause && `Cause: ${cause}`],
    ['change', short?.replace(/^(back-from-)?/, (back) => (back ? 'Went back from ' : 'Changed by '))],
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

/** One page of the table, and a tally such as `12 of 200`. The first page is written into the file, and the script draws the others. */
export function results(rows: readonly Row[], view: View, now: number): { tally: string; table: Html } {
  const found = rowsFor(rows, view);
  const pages = Math.max(1, Math.ceil(found.length / ROWS_PER_PAGE));
  const page = Math.min(Math.max(1, Math.floor(Number(view.page)) || 1), pages);
  const shown = found.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE);
  const isFiltered = FILTERS.some((filter) => view[filter]);
  const table = html`<table aria-labelledby="machines-title">
    <thead><tr>${COLUMNS.map((column) => heading(column, view))}<th scope="col" class="notes">Notes</th></tr></thead>
    <tbody>${shown.map((row) => machineRows(row, view, now))}</tbody>
  </table>`;
  return {
    tally: isFiltered ? `${number(found.length)} of ${number(rows.length)}` : `${number(rows.length)} in all`,
    table: html`${isFiltered && html`<p class="chips">${chips(view)}<button id="clear" class="link">Show all machines</button></p>`}
      ${shown.length > 0 ? table : html`<p class="nothing">${isFiltered ? 'No machine matches.' : 'There are no machines yet.'}</p>`}
      ${pages > 1 && pager(page, pages)}`,
  };
}
