import type { Disabled, Pin } from '../../contract/hold.js';
import { waitingText } from '../../fleet/jobs/held.js';
import { groupPlans } from '../../fleet/jobs/plan.js';
import { failed, type HostResult, succeeded } from '../../fleet/result.js';
import { clip, plural, shortCommit, someOf } from '../../system/text.js';
import { changesText } from '../plan.js';
import { branchCell, commitCell, outcomeText } from '../run.js';
import { ago, disabledText, pinText } from '../status.js';
import { table } from '../table.js';
import { coloursFor } from '../terminal.js';
import { byText, indented } from './summary.js';

type Columns = Record<string, (result: HostResult) => string | number | null | undefined>;

function outcomeCell(result: HostResult): string {
  const { outcome, run } = result;
  const isTheRuns = run?.outcome === outcome && outcome !== 'busy' && outcome !== 'disabled';
  return isTheRuns ? outcomeText(run) : plainOutcome(result);
}

function plainOutcome(result: HostResult): string {
  const { red, green, yellow } = coloursFor(process.stdout);
  const { outcome } = result;
  return (failed(result) ? red : succeeded(result) && outcome !== 'never-ran' ? green : yellow)(outcome);
}

function hostTable(results: readonly HostResult[], columns: Columns): string {
  const { bold } = coloursFor(process.stdout);
  const all: Columns = { HOST: ({ host }) => host, OUTCOME: outcomeCell, ...columns };
  const row = (result: HostResult): string[] =>
    Object.values(all).map((cell) => String(cell(result) ?? '-').replace(/[\t\n]/g, ' '));
  return table([Object.keys(all).map((title) => bold(title)), ...results.map(row)]);
}

const CODE: Columns = {
  BRANCH: ({ run }) => run && branchCell(run),
  COMMIT: ({ run }) => run && commitCell(run),
};
const END: Columns = {
  FAILED: ({ run }) => run?.resources?.failed,
  TIME: ({ run }) => run?.seconds?.toFixed(run.seconds < 100 ? 1 : 0).concat('s'),
};
const PENDING: Columns = { PENDING: ({ run }) => run?.resources?.pending };

export function fleetRunText(results: readonly HostResult[]): string {
  const allNoop = results.some(({ run }) => run?.noop) && !results.some(({ run }) => run?.resources?.changed);
  const counts: Columns = allNoop ? PENDING : { CHANGED: ({ run }) => run?.resources?.changed };
  return hostTable(results, { ...CODE, ...counts, ...END });
}

export function fleetRollbackText(commit: string, results: readonly HostResult[]): string {
  const columns: Columns = { OUTCOME: plainOutcome, ...CODE, CHANGED: ({ run }) => run?.resources?.changed, ...END };
  const rejecting = results.filter(({ run }) => run?.heldBack || ['skipped', 'disabled'].includes(run?.outcome ?? ''));
  const lines = [
    results.every(({ outcome }) => outcome === 'stayed') && `None of these hosts was on ${shortCommit(commit)}.`,
    rejecting.length > 0 &&
      `${shortCommit(commit)} is rejected on ${plural(rejecting.length, 'host')}. Runs leave it out until the branch moves on.`,
  ];
  return [hostTable(results, columns), lines.filter(Boolean).join('\n')].filter(Boolean).join('\n\n');
}

/** The table comes first, so that with many hosts the groups are what stays on the screen. */
export function fleetPlanText(results: readonly HostResult[]): string {
  const { bold } = coloursFor(process.stdout);
  const groups = groupPlans(results);
  const numbers = new Map(groups.flatMap(({ hosts }, index) => hosts.map((host) => [host, index + 1])));
  const blocks = groups.map(({ hosts, ...plan }, index) => {
    const title = bold(`Group ${index + 1}, ${plural(hosts.length, 'host')}: ${someOf(hosts)}`);
    return `${title}\n${indented(changesText(plan) || 'No changes.')}`;
  });
  const columns: Columns = { ...CODE, ...PENDING, FAILED: ({ run }) => run?.resources?.failed };
  return [hostTable(results, { ...columns, GROUP: ({ host }) => numbers.get(host) }), ...blocks].join('\n\n');
}

export function fleetFactsText(results: readonly HostResult[]): string {
  return hostTable(results, { FILE: ({ file }) => file });
}

/** Why hosts are disabled, pinned, or hold a commit back. */
function holds(results: readonly HostResult[]): string[] {
  return byText([
    ...results.flatMap(({ host, disabled }) =>
      disabled ? [[host, `Disabled: ${disabledText(disabled)}`] as const] : [],
    ),
    ...results.flatMap(({ host, pin }) => (pin ? [[host, `Pinned: ${pinText(pin)}`] as const] : [])),
    ...results.flatMap(({ host, waiting, rejected = [] }) =>
      waiting ? [[host, waitingText(waiting, rejected)] as const] : [],
    ),
  ]);
}

function notes({ run, behind, waiting, rejected, disabled, pin, running, triedFolder }: HostResult): string {
  const words = Object.entries({
    // Otherwise the outcome says so.
    unhealthy: run?.rolledBack && run.health?.ok === false,
    rejected: rejected?.some(({ commit }) => run?.commit?.startsWith(commit)),
    behind: behind && !waiting,
    'held back': waiting,
    'tried folder': triedFolder,
    disabled,
    pinned: pin,
    running,
  }).flatMap(([word, is]) => (is ? word : []));
  return coloursFor(process.stdout).yellow(words.join(', '));
}

export function fleetStatusText(results: readonly HostResult[]): string {
  const columns: Columns = { 'LAST RUN': ({ run }) => run && ago(run.startedAt), ...CODE, NOTES: notes };
  return [hostTable(results, columns), ...holds(results)].join('\n\n');
}

/** The disable or pin that a host had before, and what became of it. */
function wasText(was: Disabled | Pin, { outcome, disabled, pin }: HostResult): string {
  const what = 'ref' in was ? `pin: ${pinText(was)}` : `disable: ${disabledText(was)}`;
  if (outcome === 'unchanged') return `Kept the earlier ${what}`;
  if (!disabled && !pin) return `Ended the ${what}`;
  const resumes = pin?.resumes?.at === was.at && pin.resumes.ref === ('ref' in was && was.ref);
  return `${resumes ? 'When this pin ends, it goes back to' : 'Replaced'} the earlier ${what}`;
}

/** The result of disable, enable, pin or unpin. */
export function fleetSteerText(results: readonly HostResult[]): string {
  const now = ({ disabled, pin, running }: HostResult): string | undefined => {
    if (pin !== undefined)
      return pin ? `pinned to ${clip((pin.ref ?? '').replace(/^[0-9a-f]{40,}$/, shortCommit), 40)}` : 'not pinned';
    if (disabled === undefined) return undefined;
    return disabled ? `disabled${running ? ', but a run in progress will finish' : ''}` : 'enabled';
  };
  const earlier = results.flatMap((result) =>
    result.was ? [[result.host, wasText(result.was, result)] as const] : [],
  );
  return [hostTable(results, { NOW: now }), ...byText(earlier)].join('\n\n');
}
