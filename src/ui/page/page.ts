import script from 'embed:./browser/main.ts';
import style from 'embed:./style/page.css';
import { createHash } from 'node:crypto';
import type { Unchecked } from '../../operator/fleet/status/list-lookup.js';
import type { Machine } from '../../operator/fleet/status/machine.js';
import { redact } from '../../system/text/text.js';
import { Html, html } from './shared/html.js';
import { icon, iconShapes } from './shared/icons.js';
import { pack } from './shared/packed.js';
import type { Row } from './shared/row.js';
import { ROWS_PER_PAGE, results } from './shared/table.js';
import { PROBLEMS } from './shared/view.js';
import { CONDITION_NAMES, clock, number } from './shared/words.js';
import { type Summary, summarise } from './summary.js';
import { problemsIn, summaryHtml } from './summary-html.js';
import { plain } from './text.js';

export interface PageFacts {
  /** Where the machines' reports came from. */
  source: string;
  madeAt: Date;
  /** The seconds after which the page warns that it is stale. */
  staleAfter: number;
  unchecked?: Unchecked;
}

const checksumOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Only the page's own script and style may run. It connects only to ask for a newer copy of itself. */
function policy(): string {
  return [
    "default-src 'none'",
    `script-src ${checksumOf(script)}`,
    `style-src ${checksumOf(style)}`,
    'img-src data:',
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
}

/** With no "<" in it, nothing can end the element that holds it. */
const dataOf = (rows: readonly Row[]): Html => new Html(JSON.stringify(pack(rows)).replaceAll('<', '\\u003c'));

function machinesSection({ rows, branches }: Summary, now: number): Html {
  const { tally, table } = results(rows, {}, now);
  const options = (pairs: string[][]): Html[] =>
    pairs.map(([value, name]) => html`<option value="${value}">${name}</option>`);
  const states = [['', 'Any state'], [PROBLEMS, 'Needs a look'], ...Object.entries(CONDITION_NAMES)];
  const branchOptions = [['', 'Any branch'], ...branches.map(({ branch }) => [branch, branch])];
  return html`<section class="card" id="machines" aria-labelledby="machines-title">
    <div class="toolbar">
      <div class="title"><h2 id="machines-title" tabindex="-1">Machines</h2><p id="tally" class="quiet" role="status">${tally}</p></div>
      <div class="filters scripted" role="search">
        <label class="finder">${icon('search')}<input id="search" type="search" aria-label="Search the machines"
          aria-keyshortcuts="/" placeholder="Name, commit or note" autocomplete="off" spellcheck="false"><kbd aria-hidden="true">/</kbd></label>
        <select id="state" aria-label="State">${options(states)}</select>
        <select id="branch" aria-label="Branch" data-renewed>${options(branchOptions)}</select>
      </div>
    </div>
    <div id="results">${table}</div>
    <noscript><p class="nothing">Without JavaScript, the table has at most ${ROWS_PER_PAGE} machines, worst first, and times count from when the page was made.</p></noscript>
  </section>`;
}

function uncheckedHtml({ message, hint }: Unchecked): Html {
  return html`<p id="unchecked">${icon('warning')}<span>${plain(message, 400)} ${plain(hint ?? '')}</span></p>`;
}

/** One file that needs no other. The script replaces what is `data-renewed` when it finds a newer page. */
export function fleetPage(machines: readonly Machine[], { source, madeAt, staleAfter, unchecked }: PageFacts): string {
  const now = Math.floor(madeAt.getTime() / 1000);
  const summary = summarise(machines, now);
  const problems = problemsIn(summary.rows);
  return html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta id="policy" http-equiv="Content-Security-Policy" content="${policy()}">
      <meta id="page-meta" name="generator" content="papply" data-made-at="${now}" data-stale-after="${staleAfter}" data-problems="${problems}" data-renewed>
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta name="color-scheme" content="light dark">
      <meta name="robots" content="noindex">
      <title>${problems > 0 && `(${number(problems)}) `}Puppet fleet</title>
      <link id="favicon" rel="icon" href="data:,">
      <style>${new Html(style)}</style>
    </head>
    <body>
      ${iconShapes()}
      <button id="skip" class="scripted">Skip to the machines</button>
      <header id="masthead" data-renewed>
        <b>Puppet fleet</b> <p id="source" class="quiet">${plain(redact(source))}</p>
        <p id="age" class="quiet">Made <time datetime="${madeAt.toISOString()}" title="${clock(now)}" data-ago="${now}">at ${clock(now)}</time></p>
      </header>
      <main>
        <div id="warning" role="alert"></div>
        <div id="summary" data-renewed>${unchecked && uncheckedHtml(unchecked)}${summaryHtml(summary, now)}</div>
        ${machinesSection(summary, now)}
      </main>
      <footer class="quiet scripted">
        <span><kbd>/</kbd> search</span> <span><kbd>↑</kbd> <kbd>↓</kbd> move between machines</span>
        <span><kbd>Enter</kbd> open one</span> <span><kbd>Esc</kbd> close it, or show all</span>
      </footer>
      <script id="rows" type="application/json" data-renewed>${dataOf(summary.rows)}</script>
      <script>${new Html(script)}</script>
    </body>
    </html>
  `.source;
}
