import type { Machine } from '../../operator/fleet/status/machine.js';
import { shellJoin } from '../../system/process/shell.js';
import { someOf } from '../../system/text/text.js';
import { isWebUrl } from '../../system/web/url.js';
import { card, filterLink } from './card.js';
import { type Content, html } from './shared/html.js';
import { icon } from './shared/icons.js';
import { counted } from './shared/words.js';
import { plain } from './text.js';

const NAMES_SHOWN = 12;

/** A machine chooses its own name, which must not become a flag in a command that is pasted. */
const isHarmless = (name: string): boolean => /^\w[\w.-]*$/.test(name);

/** The machines that wait to be accepted, and the command that does it. */
export function waitingCard(machines: readonly Machine[], store: string): Content {
  const waiting = machines.filter(({ acceptance }) => acceptance === 'waiting');
  if (waiting.length === 0) return null;
  const names = [...new Set(waiting.map(({ host }) => host))];
  const chosen = names.length <= NAMES_SHOWN && names.every(isHarmless) ? names : ['--all'];
  const shown = names.map((name) => plain(name, 100));
  // A folder is on the machine that made the page, and the admin's key is not.
  const from = isWebUrl(store) ? ['--from', store] : [];
  return card(
    'waiting',
    'Waiting to be accepted',
    html`<ul><li class="marked">${icon('unverified')}<div>
      <p>${filterLink({ state: 'waiting' }, counted(waiting.length, 'machine'), 'lead')}</p>
      <p class="quiet">${someOf(shown, NAMES_SHOWN)}</p>
      <p>In a checkout of the control repository, run this, and compare the fingerprints.${from.length === 0 && ' Add --from STORE, unless you have set a default store.'}</p>
      <code class="command" id="accept">${shellJoin(['papply', 'nodes', 'accept', ...chosen, ...from])}</code>
    </div></li></ul>`,
  );
}
