import type { Current } from '../../contract/status.js';
import { waitingText } from '../../operator/fleet/jobs/held.js';
import { type HostResult, labelOf } from '../../operator/fleet/result.js';
import type { Machine } from '../../operator/fleet/status/machine.js';
import { factText } from '../../rules/inventory.js';
import { failedRefreshesNow } from '../../rules/machine-state.js';
import { someOf } from '../../system/text/text.js';
import { branchCell, commitCell } from '../run.js';
import { ago, disabledText, pinText } from '../status.js';
import { coloursFor } from '../terminal.js';
import { wrapped } from '../wrap.js';
import { asPrintable, type Remark, remarks, totalsText } from './summary.js';
import { type Columns, hostTable } from './tables.js';

type TableRow = HostResult & {
  onRejected?: boolean;
  unrefreshed?: string[];
  code?: Partial<Current>;
  facts?: Record<string, string>;
};

/** Why hosts are disabled or pinned, hold a commit back, or have a refresh that failed. */
function holds(results: readonly TableRow[]): Remark[] {
  return [
    ...results.map((it): Remark => [labelOf(it), it.disabled && `Disabled: ${disabledText(it.disabled)}`]),
    ...results.map((it): Remark => [labelOf(it), it.pin && `Pinned: ${pinText(it.pin)}`]),
    ...results.map(
      ({ unrefreshed = [], ...it }): Remark => [
        labelOf(it),
        unrefreshed.length > 0 ? `Failed to refresh, and not refreshed since: ${someOf(unrefreshed)}` : undefined,
      ],
    ),
    ...results.map((it): Remark => [labelOf(it), it.waiting && waitingText(it.waiting, it.rejected ?? [])]),
  ];
}

function notes(row: TableRow): string {
  const { outcome, run, stale, behind, onRejected, waiting, disabled, pin, running, triedFolder } = row;
  const words = Object.entries({
    'not its key': row.acceptance === 'other-key',
    'not accepted': row.acceptance === 'waiting' || row.acceptance === 'other-name',
    'duplicate certname': row.twin,
    stale: stale && outcome !== 'missing',
    // Otherwise the outcome says so.
    unhealthy: run?.rolledBack && run.health?.ok === false,
    rejected: onRejected,
    'refresh failed': row.unrefreshed?.length,
    behind: behind && !waiting,
    'held back': waiting,
    'trial folder': triedFolder,
    disabled,
    pinned: pin,
    running,
  }).flatMap(([word, is]) => (is ? word : []));
  return coloursFor(process.stdout).yellow(words.join(', '));
}

/** The rest of a machine is not shown, and would only slow a large fleet down. */
function shownOf(
  { status, recentRuns, earlier, lastRun, run, ...result }: Machine,
  names: readonly string[],
): TableRow {
  const facts = Object.entries(status?.facts ?? {}).filter(([name]) => names.includes(name));
  const code = { ...status?.current, branch: result.onBranch };
  const unrefreshed = status ? failedRefreshesNow(status).flatMap(({ resources }) => resources) : [];
  return {
    ...result,
    code,
    unrefreshed,
    facts: Object.fromEntries(facts.map(([name, value]) => [name, factText(value)])),
    run: run && { ...run, changes: [], refreshes: [] },
  };
}

/** The totals are of `all`, however few are `listed`. Each of `facts` gets a column. */
export function fleetStatusText(
  listed: readonly Machine[],
  all: readonly Machine[],
  facts: readonly string[] = [],
): string {
  if (all.length === 0)
    return wrapped('No machine has checked in yet. Set check-in on them, and run "papply doctor" on one.');
  if (listed.length === 0) return wrapped(`No host needs attention. ${totalsText(all)}`);
  const results = asPrintable(listed.map((machine) => shownOf(machine, facts)));
  const columns: Columns = {
    'LAST RUN': ({ run }) => run && ago(run.startedAt),
    BRANCH: ({ code = {} }: TableRow) => branchCell(code),
    COMMIT: ({ code = {} }: TableRow) => commitCell(code),
    ...Object.fromEntries(facts.map((name) => [name, (row: TableRow) => row.facts?.[name] || null])),
    NOTES: notes,
  };
  return [hostTable(results, columns), ...remarks(results, holds(results)), totalsText(all)].join('\n\n');
}
