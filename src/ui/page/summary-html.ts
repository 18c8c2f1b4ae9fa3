import type { Progress } from '../../rules/machine-state.js';
import { filterLink, firstOf, listCard } from './card.js';
import type { RecentChange } from './changes.js';
import { type Content, type Html, html } from './shared/html.js';
import { icon } from './shared/icons.js';
import { commitCode, counted, number, timeAgo } from './shared/words.js';
import type { BranchCounts, Cause, Summary } from './summary.js';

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

function causeItem({ cause, hosts }: Cause): Html {
  return html`<li class="marked">${icon('failing')}<div>
    <p class="spread-out">${filterLink({ cause }, cause, 'lead')} <span>${counted(hosts.length, 'machine')}</span></p>
    <p class="quiet one-line">${firstOf(hosts)}</p>
  </div></li>`;
}

function changeItem(change: RecentChange, now: number): Html {
  const { name, wentBackFrom, commit, subject, at, machines, resources } = change;
  const title = wentBackFrom
    ? html`Rolled back from ${commitCode(wentBackFrom)}`
    : (subject ?? (commit ? 'A commit' : 'A folder'));
  return html`<li class="marked">${icon(wentBackFrom ? 'back' : 'changed')}<div>
    <p class="spread-out">${filterLink({ change: name }, title, 'lead')} <span>${timeAgo(at || null, now)}</span></p>
    <p class="quiet">${commit && html`${wentBackFrom && 'to '}${commitCode(commit)}`} on ${counted(machines, 'machine')}</p>
    <p class="quiet one-line"><code>${firstOf(resources)}</code></p>
  </div></li>`;
}

/** The branches, the failures and the recent changes. */
export function summaryCards({ rows, branches, causes, changes }: Summary, now: number): Content {
  if (rows.length === 0) return null;
  return html`<div class="cards">
    ${listCard('branches', 'Newest commit of each branch', branches, branchItem, 'No machine follows a branch.')}
    ${listCard('causes', 'Failures by cause', causes, causeItem, 'No machine is failing.')}
    ${listCard('changes', 'Recent changes', changes, (change) => changeItem(change, now), 'No recent run changed anything.')}
  </div>`;
}
