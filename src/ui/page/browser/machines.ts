import { type Packed, unpack } from '../shared/packed.js';
import type { Row } from '../shared/row.js';
import { results } from '../shared/table.js';
import { hashOf, type View, viewIn } from '../shared/view.js';
import { element, keepingFocus, now } from './dom.js';

/** The filters that have a field, whose id is their name. */
export const FIELDS = ['search', 'state', 'branch'] as const;

let rows: Row[] = [];

export const currentView = (): View => viewIn(location.hash);

export function loadRows(): void {
  rows = unpack(JSON.parse(element('rows').textContent ?? '') as Packed);
}

export function drawTable(): void {
  const view = currentView();
  const { tally, table } = results(rows, view, now());
  keepingFocus(() => {
    element('results').innerHTML = table.source;
  });
  if (element('tally').textContent !== tally) element('tally').textContent = tally;
  for (const name of FIELDS) {
    const field = element<HTMLInputElement | HTMLSelectElement>(name);
    if (field.value !== (view[name] ?? '')) field.value = view[name] ?? '';
  }
  for (const tile of document.querySelectorAll<HTMLElement>('[data-count]'))
    tile.firstElementChild?.setAttribute('aria-current', String(tile.dataset.count === view.state));
}

function show(view: View): void {
  history.replaceState(null, '', hashOf(view));
  drawTable();
}

/** Any change but opening a row goes back to the first page, unless it names another. */
export function changeView(change: View): void {
  show({ ...currentView(), ...('open' in change ? {} : { page: '' }), ...change });
}

export function showAll(): void {
  show({ sort: currentView().sort });
}

export function goToTable(): void {
  element('machines-title').focus({ preventScroll: true });
  element('machines').scrollIntoView();
}
