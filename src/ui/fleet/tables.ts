import { answersText } from '../../contract/bad-change.js';
import { clockTime, type Disabled, type Pin } from '../../contract/hold.js';
import { groupPlans } from '../../operator/fleet/jobs/plan.js';
import { failed, type HostResult, labelOf, succeeded } from '../../operator/fleet/result.js';
import { clip, plural, shortCommit, shortRef, someOf } from '../../system/text/text.js';
import { changesText } from '../plan.js';
import { branchCell, commitCell, outcomeText } from '../run.js';
import { disabledText, pinText } from '../status.js';
import { fitsOnLines, secondsCell, table, titleRow } from '../table.js';
import { coloursFor } from '../terminal.js';
import { indented, wrapped } from '../wrap.js';
import { byText, type Remark } from './summary.js';

/** One host's absurd text must not pad every row. */
const WIDEST_CELL = 260;
/** The columns to leave out, in this order, where long names would make every row wrap. */
const DISPENSABLE = ['TIME', 'BRANCH', 'COMMIT', 'LAST RUN'];

export type Columns = Record<string, (result: HostResult) => string | number | null | undefined>;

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

export function hostTable(results: readonly HostResult[], columns: Columns): string {
  const all: Columns = { HOST: labelOf, OUTCOME: outcomeCell, ...columns };
  const row = (result: HostResult): string[] =>
    Object.values(all).map((cell) => clip(String(cell(result) ?? '-').replace(/[\t\n]/g, ' '), WIDEST_CELL));
  const titles = Object.keys(all);
  let rows = [titleRow(titles), ...results.map(row)];
  const dropped: string[] = [];
  for (const title of DISPENSABLE.filter((each) => each in all)) {
    if (fitsOnLines(rows)) break;
    const column = titles.filter((each) => !dropped.includes(each)).indexOf(title);
    rows = rows.map((cells) => cells.toSpliced(column, 1));
    dropped.push(title);
  }
  const note =
    dropped.length > 0 ? `\n${wrapped(`A wider terminal, or a pipe, also shows ${dropped.join(', ')}.`)}` : '';
  return table(rows) + note;
}

export const CODE: Columns = {
  BRANCH: ({ run }) => run && branchCell(run),
  COMMIT: ({ run }) => run && commitCell(run),
};
const CHANGED: Columns = { CHANGED: ({ run }) => run?.resources?.changed };
const FAILED: Columns = { FAILED: ({ run }) => run?.resources?.failed };
const END: Columns = { ...FAILED, TIME: ({ run }) => secondsCell(run?.seconds) };
const PENDING: Columns = { PENDING: ({ run }) => run?.resources?.pending };

export function fleetRunText(results: readonly HostResult[]): string {
  const allNoop = results.some(({ run }) => run?.noop) && !results.some(({ run }) => run?.resources?.changed);
  return hostTable(results, { ...CODE, ...(allNoop ? PENDING : CHANGED), ...END });
}

export function fleetRollbackText(commit: string, results: readonly HostResult[]): string {
  const columns: Columns = { OUTCOME: plainOutcome, ...CODE, ...CHANGED, ...END };
  const rejecting = results.filter(({ run }) => run?.heldBack || ['skipped', 'disabled'].includes(run?.outcome ?? ''));
  const lines = [
    results.every(({ outcome }) => outcome === 'stayed') && `None of these hosts had ${shortCommit(commit)}.`,
    rejecting.length > 0 &&
      `${shortCommit(commit)} is rejected on ${plural(rejecting.length, 'host')}. Its change is held back until ${answersText({ commit, base: null })}.`,
  ];
  return [hostTable(results, columns), wrapped(lines.filter(Boolean).join('\n'))].filter(Boolean).join('\n\n');
}

/** The table comes first, so that with many hosts the groups are what stays on the screen. */
export function fleetPlanText(results: readonly HostResult[]): string {
  const { bold } = coloursFor(process.stdout);
  const groups = groupPlans(results);
  const numbers = new Map(groups.flatMap(({ hosts }, index) => hosts.map((host) => [host, index + 1])));
  const blocks = groups.map(({ hosts, ...plan }, index) => {
    const title = bold(wrapped(`Group ${index + 1}, ${plural(hosts.length, 'host')}: ${someOf(hosts)}`, 0, 4));
    return `${title}\n${indented(changesText(plan) || 'No changes.')}`;
  });
  const columns: Columns = { ...CODE, ...PENDING, ...FAILED, GROUP: ({ host }) => numbers.get(host) };
  return [hostTable(results, columns), ...blocks].join('\n\n');
}

export function fleetFactsText(results: readonly HostResult[]): string {
  return hostTable(results, { FILE: ({ file }) => file });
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
export function fleetHoldText(results: readonly HostResult[]): string {
  const until = (hold: Disabled | Pin): string => (hold.until ? ` until ${clockTime(hold.until)}` : '');
  const now = ({ disabled, pin, running }: HostResult): string | undefined => {
    if (pin !== undefined) return pin ? `pinned to ${clip(shortRef(pin.ref ?? ''), 40)}${until(pin)}` : 'not pinned';
    if (disabled === undefined) return undefined;
    return disabled ? `disabled${until(disabled)}${running ? ', but a run in progress will finish' : ''}` : 'enabled';
  };
  const earlier = results.map((result): Remark => [result.host, result.was && wasText(result.was, result)]);
  return [hostTable(results, { NOW: now }), ...byText(earlier)].join('\n\n');
}

/** The same for a pin that is yet to move its hosts. */
export function fleetPinText(results: readonly HostResult[]): string {
  const isNew = results.some(({ outcome, pin }) => pin && outcome === 'changed');
  const next = isNew
    ? `\n\n${wrapped('Each host\'s next run applies its pin. "papply fleet run" does that now.')}`
    : '';
  return fleetHoldText(results) + next;
}
