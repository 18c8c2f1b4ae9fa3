import { hashOf, viewIn } from '../shared/view.js';
import { element } from './dom.js';
import { changeView, currentView, drawTable, FIELDS, goToTable, showAll } from './machines.js';

const ROW_BUTTONS = '.row button';

export function onInput({ target }: Event): void {
  const { id, value } = target as HTMLInputElement | HTMLSelectElement;
  if (FIELDS.some((name) => name === id)) changeView({ [id]: value });
}

/** A link of the summary is a step that Back undoes. It keeps the order of the table. */
function follow(link: HTMLAnchorElement): void {
  history.pushState(null, '', hashOf({ ...viewIn(link.hash), sort: currentView().sort }));
  drawTable();
  goToTable();
}

function press({ id, value, dataset }: HTMLButtonElement): void {
  if (dataset.set) changeView({ [dataset.set]: value });
  if (id === 'clear') showAll();
  if (id === 'skip' || dataset.set === 'page') goToTable();
  // Another row may have closed above this one.
  if (dataset.set === 'open') element(id).scrollIntoView({ block: 'nearest' });
}

export function onClick(event: MouseEvent): void {
  const target = event.target as Element;
  const link = target.closest('a');
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    follow(link);
  }
  // All of a row opens it, unless the reader is selecting its text.
  const row = getSelection()?.isCollapsed === false ? null : target.closest('.row');
  const button = target.closest('button') ?? row?.querySelector('button');
  if (button) press(button);
}

/** Up and down go through the search field and the machines. */
function step(from: HTMLElement, by: number): boolean {
  const stops = [element('search'), ...document.querySelectorAll<HTMLElement>(ROW_BUTTONS)];
  const index = stops.indexOf(from);
  if (index < 0 && from.id !== 'machines-title') return false;
  stops[Math.max(index, 0) + by]?.focus();
  return true;
}

/** Whether the key did something. */
function act(key: string, target: HTMLElement): boolean {
  if (key === 'ArrowDown' || key === 'ArrowUp') return step(target, key === 'ArrowDown' ? 1 : -1);
  if (key === '/' && target.id !== 'search') element('search').focus();
  else if (key !== 'Escape') return false;
  else if (target.id === 'search' && currentView().search) changeView({ search: '' });
  else if (document.querySelector('.row.open')) changeView({ open: '' });
  else showAll();
  return true;
}

export function onKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (act(event.key, event.target as HTMLElement)) event.preventDefault();
}
