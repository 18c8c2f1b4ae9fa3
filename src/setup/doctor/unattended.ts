import { dashed } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';
import type { Window } from '../../system/time/window.js';
import { type Access, shellOnlyAccess, shellOnlyProxy } from '../bootstrap/shell-only.js';
import { type CheckResult, warning } from './finding.js';

const DAY = 86_400;

/** The other checks may have passed only because of this shell. */
export function borrowedFromShell(access: Access): CheckResult[] {
  const found: CheckResult[] = [];
  const variables = shellOnlyAccess(access).join(', ');
  if (variables) {
    const hint = 'If the remote needs that, set ssh-key or token-file. To find out, unset it and check again.';
    found.push(warning(`Scheduled runs will not have this shell's ${variables}.`, hint));
  }
  const { noProxy, ...proxies } = shellOnlyProxy(access);
  const settings = Object.keys(proxies).map(dashed).join(' and ');
  if (settings) {
    const hint = `If runs need it, set ${settings} in the config file.`;
    found.push(warning('This shell has a proxy that scheduled runs may not have.', hint));
  }
  return found;
}

/** `gap` is the seconds between two looks for a new commit. */
export function missableWindows(windows: readonly Window[], gap: number): CheckResult[] {
  const longest = Math.max(...windows.map(({ opens, closes }) => (closes - opens) * 60));
  // Whole days run into one another.
  if (windows.length === 0 || longest >= Math.min(gap, DAY)) return [];
  const message = `Runs are ${formatDuration(gap)} apart, but no window is open for more than ${formatDuration(longest)}.`;
  return [warning(message, 'A new commit may miss them all. Widen a window, or shorten the interval.')];
}
