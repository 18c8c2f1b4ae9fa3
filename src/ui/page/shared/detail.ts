import { type Html, html } from './html.js';
import { type Icon, icon } from './icons.js';
import type { Fact, Row, RowRun, RunGroup } from './row.js';
import { commitCode, number, timeAgo } from './words.js';

function verdictOf({ outcome, wentBackFrom }: RunGroup): [Icon, string] {
  if (wentBackFrom) return ['back', `Rolled back from ${wentBackFrom.slice(0, 7)}`];
  if (outcome === 'failed') return ['failing', 'Failed'];
  return ['changed', outcome === 'pending' ? 'Would have changed' : 'Changed'];
}

function resources({ failed, unlisted }: RunGroup, changed: readonly string[]): Html {
  return html`<ul class="resources">
    ${failed.map((name) => html`<li class="failed"><b>failed</b> <code>${name}</code></li>`)}
    ${changed.map((name) => html`<li><code>${name}</code></li>`)}
    ${unlisted > 0 && html`<li class="quiet">and ${number(unlisted)} more</li>`}
  </ul>`;
}

function runItem({ group, changed, at, times, id }: RowRun, now: number): Html {
  const [shape, verdict] = verdictOf(group);
  const { trial, branch, commit, subject, author, wanted, cause } = group;
  return html`<li>${icon(shape)}<div>
    <p class="spread-out"><span><b>${verdict}</b>${trial && ' in a trial'}${times > 1 && `, ${number(times)} times`}</span>
      ${timeAgo(at, now)}</p>
    ${cause && html`<p>${cause}</p>`}
    <p class="quiet"><bdi>${branch}</bdi> ${commit && commitCode(commit)} <bdi>${subject}</bdi>${author && html`, by <bdi>${author}</bdi>`}
      ${wanted && html`(it wanted ${commitCode(wanted)})`}</p>
    ${resources(group, changed)}
    ${id && html`<p class="quiet">Run <code class="id">${id}</code></p>`}
  </div></li>`;
}

const entries = (facts: readonly Fact[]): Html[] =>
  facts.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`);

/** What an opened row shows: the state of a machine, its facts, and its recent runs. */
export function detail({ rowState, details, facts, checkedInAt, runs }: Row, now: number): Html {
  const { commit, subject } = rowState;
  const recent =
    runs.length > 0
      ? html`<ol class="timeline">${runs.map((run) => runItem(run, now))}</ol>`
      : html`<p class="quiet">None is known.</p>`;
  return html`<div class="machine-detail">
    <div><dl>
      ${commit && html`<dt>Commit</dt><dd><code class="id">${commit}</code><br><bdi>${subject}</bdi></dd>`}
      ${entries(details)}
      ${checkedInAt !== null && html`<dt>Checked in</dt><dd>${timeAgo(checkedInAt, now)}</dd>`}
    </dl>
    ${facts.length > 0 && html`<h3>Facts</h3><dl class="facts">${entries(facts)}</dl>`}</div>
    <div><h3>Recent runs that changed or failed</h3>${recent}</div>
  </div>`;
}
