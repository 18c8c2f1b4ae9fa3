import type { Condition, Progress } from '../../rules/machine-state.js';
import { type Content, type Html, html } from './shared/html.js';
import { icon } from './shared/icons.js';
import type { Row } from './shared/row.js';
import { hashOf, PROBLEMS, type View } from './shared/view.js';
import { CONDITION_NAMES, commitCode, counted, number, timeAgo } from './shared/words.js';
import type { BranchCounts, Cause, RecentChange, Summary } from './summary.js';

const SHOWN = 3;
const FOLDED = 47;

/** A link that filters the table. Its id lets it keep the focus when a newer page arrives. */
function filterLink(view: View, content: Content, kind = ''): Html {
  return html`<a id="show-${hashOf(view).slice(1)}" class="${kind}" href="${hashOf(view)}">${content}</a>`;
}

export const problemsIn = (rows: readonly Row[]): number => rows.filter(({ rowState }) => rowState.needsLook).length;

function headline(rows: readonly Row[]): Content {
  const [problems, all] = [problemsIn(rows), counted(rows.length, 'machine')];
  if (problems > 0) {
    const words = `${number(problems)} of ${all} ${problems === 1 ? 'needs' : 'need'} a look`;
    return filterLink({ state: PROBLEMS }, words);
  }
  if (rows.some(({ rowState }) => !rowState.conditions.includes('fine'))) return 'No machine needs a look';
  return rows.length === 1 ? 'The one machine is fine' : `All ${all} are fine`;
}

/** Most sites never have an unverified machine, and need no count of them. */
function conditionsFor(rows: readonly Row[]): Condition[] {
  const hasUnverified = rows.some(({ rowState }) => rowState.conditions.includes('unverified'));
  return (Object.keys(CONDITION_NAMES) as Condition[]).filter((each) => hasUnverified || each !== 'unverified');
}

function tile(condition: Condition, rows: readonly Row[]): Html {
  const count = rows.filter(({ rowState }) => rowState.conditions.includes(condition)).length;
  const content = html`<span>${icon(condition)}${CONDITION_NAMES[condition]}</span> <b>${number(count)}</b>`;
  return html`<li data-count="${condition}">${filterLink({ state: condition }, content, count > 0 ? condition : 'none')}</li>`;
}

/** In SVG, since the page's policy allows no style attribute. One machine in thousands still shows. */
function bar({ applied, failed, 'not-yet': notYet, machines }: BranchCounts): Html {
  const widths = [applied, failed, notYet].map((count) => (count > 0 ? Math.max(count / machines, 0.015) : 0));
  const total = widths.reduce((sum, width) => sum + width) || 1;
  const [first = 0, second = 0] = widths.map((width) => Math.round((1000 * width) / total) / 10);
  return html`<svg class="bar" aria-hidden="true">
    <rect class="applied" width="${first}%" height="100%"/>
    <line class="failed" x1="${first}%" x2="${first + second}%" y1="50%" y2="50%"/>
  </svg>`;
}

const PROGRESS_WORDS: [Progress, string][] = [
  ['applied', 'applied'],
  ['failed', 'failed or rejected'],
  ['not-yet', 'not yet'],
];

function branchItem(counts: BranchCounts): Html {
  const { branch, tip, subject, applied, machines } = counts;
  const name = filterLink({ branch }, html`<bdi>${branch}</bdi>`, 'lead');
  if (!tip)
    return html`<li><p class="spread-out">${name} <span>${counted(machines, 'machine')}</span></p>
      <p class="quiet">Its newest commit is not known.</p></li>`;
  const parts = PROGRESS_WORDS.filter(([progress]) => counts[progress] > 0).map(
    ([progress, words]) => html`${filterLink({ branch, progress }, `${number(counts[progress])} ${words}`, progress)} `,
  );
  return html`<li>
    <p class="spread-out">${name} <span><b>${number(applied)}</b> of ${number(machines)}</span></p>
    <p class="quiet one-line">${commitCode(tip)} <bdi>${subject}</bdi></p>
    ${bar(counts)}<p class="quiet legend">${parts}</p>
  </li>`;
}

const firstOf = (names: readonly string[]): string =>
  [...names.slice(0, 3), ...(names.length > 3 ? ['…'] : [])].join(', ');

function causeItem({ cause, hosts }: Cause): Html {
  return html`<li class="marked">${icon('failing')}<div>
    <p class="spread-out">${filterLink({ cause }, cause, 'lead')} <span>${counted(hosts.length, 'machine')}</span></p>
    <p class="quiet one-line">${firstOf(hosts)}</p>
  </div></li>`;
}

function changeItem({ name, group, at, machines, resources }: RecentChange, now: number): Html {
  const { wentBackFrom, commit, subject } = group;
  const title = wentBackFrom
    ? html`Went back from ${commitCode(wentBackFrom)}`
    : (subject ?? (commit ? 'A commit' : 'A folder'));
  return html`<li class="marked">${icon(wentBackFrom ? 'back' : 'changed')}<div>
    <p class="spread-out">${filterLink({ change: name }, title, 'lead')} <span>${timeAgo(at || null, now)}</span></p>
    <p class="quiet">${commit && html`${wentBackFrom && 'to '}${commitCode(commit)}`} on ${counted(machines, 'machine')}</p>
    <p class="quiet one-line"><code>${firstOf(resources)}</code></p>
  </div></li>`;
}

function card<T>(id: string, title: string, items: readonly T[], draw: (item: T) => Html, ifNone: string): Html {
  const list = (from: number, count: number): Html => html`<ul>${items.slice(from, from + count).map(draw)}</ul>`;
  const leftOut = items.length - SHOWN - FOLDED;
  const folded = html`<details id="${id}-more"><summary id="${id}-toggle">${number(items.length - SHOWN)} more</summary>
    ${list(SHOWN, FOLDED)}${leftOut > 0 && html`<p class="quiet">${number(leftOut)} of them are not listed.</p>`}
  </details>`;
  return html`<section class="card" id="${id}" aria-labelledby="${id}-title"><h2 id="${id}-title">${title}</h2>
    ${items.length > 0 ? list(0, SHOWN) : html`<p class="nothing">${ifNone}</p>`}${items.length > SHOWN && folded}
  </section>`;
}

/** The top of the page. It is whole without the script. */
export function summaryHtml({ rows, branches, causes, changes }: Summary, now: number): Html {
  if (rows.length === 0)
    return html`<div class="headline"><h1>No machine has checked in yet</h1>
      <p class="quiet">A machine appears here after its next run, once it has the <code>check-in</code> setting.</p></div>`;
  const conditions = conditionsFor(rows);
  const overlap = rows.some(({ rowState }) => rowState.conditions.length > 1);
  return html`<div class="headline"><h1>${headline(rows)}</h1>
      ${overlap && html`<p class="quiet">Some are in more than one state.</p>`}</div>
    <ul class="tiles" aria-label="Machines by state">${conditions.map((condition) => tile(condition, rows))}</ul>
    <div class="cards">
      ${card('branches', 'Newest commit of each branch', branches, branchItem, 'No machine follows a branch.')}
      ${card('causes', 'Failures by cause', causes, causeItem, 'No machine is failing.')}
      ${card('changes', 'Recent changes', changes, (change) => changeItem(change, now), 'No recent run changed anything.')}
    </div>`;
}
