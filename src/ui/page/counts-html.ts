// The headline, and the counts that it is the sum of.
import { filterLink } from './card.js';
import { type Content, type Html, html } from './shared/html.js';
import { icon } from './shared/icons.js';
import type { Row, State } from './shared/row.js';
import { counted, number, STATE_NAMES } from './shared/words.js';

/** `worst` machines have the state as their worst, and `others` have it beside a worse one. */
interface Count {
  state: State;
  worst: number;
  others: number;
  problems: number;
}

/** Most fleets have no machine in these, and need no count of them. */
const RARE: State[] = ['warning', 'unverified'];

export const problemsIn = (rows: readonly Row[]): number => rows.filter(({ rowState }) => rowState.needsLook).length;

function countsOf(rows: readonly Row[]): Count[] {
  return (Object.keys(STATE_NAMES) as State[])
    .map((state) => {
      const all = rows.filter(({ rowState }) => rowState.states.includes(state));
      const worst = all.filter(({ rowState }) => rowState.states[0] === state);
      return { state, worst: worst.length, others: all.length - worst.length, problems: problemsIn(worst) };
    })
    .filter(({ state, worst }) => worst > 0 || !RARE.includes(state));
}

function headline(rows: readonly Row[]): Content {
  const [problems, all] = [problemsIn(rows), counted(rows.length, 'machine')];
  if (problems > 0) {
    const words = `${number(problems)} of ${all} ${problems === 1 ? 'needs' : 'need'} attention`;
    return filterLink({ state: 'problems' }, words);
  }
  if (rows.some(({ rowState }) => !rowState.states.includes('fine'))) return 'No machine needs attention';
  return rows.length === 1 ? 'The one machine is fine' : `All ${all} are fine`;
}

function sumOf(counts: readonly Count[]): Content {
  const parts = counts
    .filter(({ problems }) => problems > 0)
    .map(({ state, problems }) => `${number(problems)} ${state === 'warning' ? 'with a warning' : state}`);
  return parts.length > 0 && html`<span id="sum">${new Intl.ListFormat('en-GB').format(parts)}.</span> `;
}

function rebootLink(rows: readonly Row[]): Content {
  const due = rows.filter(({ rowState }) => rowState.isRebootDue).length;
  return due > 0 && filterLink({ state: 'reboot' }, `A reboot is due on ${counted(due, 'machine')}.`);
}

function tile({ state, worst, others }: Count): Html {
  const more = others > 0 && html` <small>+${number(others)} in a worse state</small>`;
  const content = html`<span>${icon(state)}${STATE_NAMES[state]}</span> <b>${number(worst)}</b>${more}`;
  return html`<li data-count="${state}">${filterLink({ state }, content, worst + others > 0 ? state : 'none')}</li>`;
}

export function countsHtml(rows: readonly Row[]): Html {
  if (rows.length === 0)
    return html`<div class="headline"><h1>No machine has checked in yet</h1>
      <p class="quiet">A machine appears here after its next run, once it has the <code>check-in</code> setting.</p></div>`;
  const counts = countsOf(rows);
  return html`<div class="headline"><h1>${headline(rows)}</h1><p class="quiet">${sumOf(counts)}${rebootLink(rows)}</p></div>
    <ul class="tiles" aria-label="Machines by their worst state">${counts.map(tile)}</ul>`;
}
