import { folderState } from '../contract/folder.js';
import { failingIn } from '../contract/health.js';
import { clockTime } from '../contract/hold.js';
import type { ReadRecord, Refresh, ResourceCounts } from '../contract/run-record.js';
import { isRealRun, outcomeOf } from '../contract/run-record.js';
import type { Shown } from '../state/history/find.js';
import type { Emit } from '../system/events.js';
import { EXIT } from '../system/failure.js';
import { clip, plural, printable, shortCommit } from '../system/text.js';
import { labelled, table } from './table.js';
import { coloursFor, errorText } from './terminal.js';

/** `1 changed, 0 failed, 310 resources`. */
export function countsText(
  { changed, corrective, pending, failed, skipped, total }: ResourceCounts,
  noop: boolean | null,
): string {
  const parts = [
    noop && changed === 0 ? '' : `${changed} changed${corrective > 0 ? ` (${corrective} corrective)` : ''}`,
    noop || pending > 0 ? `${pending} would change` : '',
    `${failed} failed`,
    skipped > 0 ? `${skipped} skipped` : '',
    plural(total, 'resource'),
  ];
  return parts.filter(Boolean).join(', ');
}

function reachedItsEnd({ error, exitCode, fallback, health }: ReadRecord): boolean {
  const onlyResourcesFailed = exitCode === EXIT.resourcesFailed || exitCode === EXIT.resourcesFailed + EXIT.changes;
  return !error || onlyResourcesFailed || health !== null || (fallback && error.stage !== 'apply');
}

/** The last words of a run. `quietSkip` is for the daemon's polls, which would fill the log. */
export function announceEnd(record: ReadRecord, emit: Emit, quietSkip = false): void {
  const { branch, commit, dir, snapshot, resources, noop, error, fallback, outcome, heldBack, rolledBack } = record;
  const code = dir ?? `${branch} at ${shortCommit(commit ?? '')}`;
  if (outcome === 'skipped') {
    const why = heldBack
      ? `${code} is applied, and what is newer is held back`
      : `nothing has changed since ${code} was applied`;
    emit(quietSkip ? 'debug' : 'done', `Skipped: ${why}.`);
  } else if (outcome === 'busy' || outcome === 'disabled') {
    emit(quietSkip ? 'debug' : 'refusal', errorText(error ?? { message: outcome, hint: null }));
  } else {
    const verb = reachedItsEnd(record) ? (noop ? 'Checked' : 'Applied') : `Began to ${noop ? 'check' : 'apply'}`;
    const own = heldBack || rolledBack ? code : (dir ?? branch);
    const what = `${verb} ${fallback ? `the fallback, ${dir ? 'an earlier snapshot of ' : ''}${code}` : own}`;
    const summary =
      resources && `${what}${noop ? ' (no-op)' : ''}: ${countsText(resources, noop)} (${record.seconds?.toFixed(1)} s)`;
    if (summary) emit(error ? 'notice' : 'done', summary);
    if (error) emit('error', errorText(error) + (commit || snapshot ? '' : '\nNothing was applied.'));
  }
}

export function outcomeText(record: ReadRecord): string {
  const { outcome, fallback, noop } = record;
  const { red, yellow, green, dim } = coloursFor(process.stdout);
  const paint = {
    failed: red,
    pending: yellow,
    changed: green,
    unchanged: green,
    skipped: dim,
    busy: dim,
    disabled: dim,
  }[outcomeOf(record)];
  // Above a failure in the history, a trial must not read as a recovery.
  if (record.trial && !noop && isRealRun(record)) return paint(outcome === 'failed' ? 'trial failed' : 'trial');
  if (record.rolledBack) return paint('went back');
  if (record.health?.ok === false) return paint('unhealthy');
  return paint(fallback ? 'fallback' : outcome === 'unchanged' && noop ? 'no-op' : printable(outcome));
}

/** `canary at 0b6e4a1 "Raise the worker limit"`. */
export function codeText(record: ReadRecord): string {
  const { branch, commit, wantedCommit, subject, dir } = record;
  if (dir) return printable(`the folder ${dir}${folderState(record)}`);
  const at = commit
    ? ` at ${shortCommit(commit)}`
    : wantedCommit
      ? ` (${shortCommit(wantedCommit)} was not applied)`
      : '';
  return printable(`${branch ?? 'unknown'}${at}${subject ? ` "${clip(subject, 44)}"` : ''}`);
}

/** For a table's BRANCH column. */
export function branchCell({ branch, dir }: ReadRecord): string | null {
  return dir ? '(folder)' : branch && clip(printable(branch), 14);
}

/** For a table's COMMIT column. */
export function commitCell({ commit, snapshot, baseCommit }: ReadRecord): string | null {
  if (commit) return shortCommit(commit);
  return snapshot && baseCommit ? 'dirty' : null;
}

/** For the tables of `status` and `show`. */
export function healthRows({ health, rolledBack }: ReadRecord): string[][] {
  const failing = failingIn(health).map(({ name }) => clip(printable(name).replaceAll('\n', ' '), 66));
  return [
    ...(rolledBack ? [['Went back', `from ${shortCommit(rolledBack.from)}`]] : []),
    ...(health?.ok ? [['Health', `${plural(health.checks.length, 'check')} passed`]] : labelled('Failing', failing)),
  ];
}

export function triggersText({ triggers, moreTriggers }: Refresh): string {
  return printable(triggers.join(', ')) + (moreTriggers ? ' and more' : '');
}

export function historyText(records: readonly ReadRecord[]): string {
  if (records.length === 0) return 'papply has not run yet.';
  const { bold } = coloursFor(process.stdout);
  const rows = records.map((record) => [
    record.id,
    outcomeText(record),
    branchCell(record) ?? '-',
    commitCell(record) ?? '-',
    String(record.resources?.changed ?? '-'),
    String(record.resources?.failed ?? '-'),
    record.seconds === null ? '-' : `${record.seconds.toFixed(record.seconds < 100 ? 1 : 0)}s`,
  ]);
  return table([
    ['RUN', 'OUTCOME', 'BRANCH', 'COMMIT', 'CHANGED', 'FAILED', 'TIME'].map((title) => bold(title)),
    ...rows,
  ]);
}

export function showText({ record, log, running }: Shown): string {
  const { bold } = coloursFor(process.stdout);
  const { resources, seconds, error, heldBack, wantedCommit } = record;
  const facts = [
    ['Run', record.id],
    ['Outcome', running ? 'still running' : `${outcomeText(record)} (exit ${record.exitCode})`],
    ['Started', clockTime(record.startedAt) + (seconds === null ? '' : `, took ${seconds.toFixed(1)} s`)],
    ['Code', codeText(record)],
    ['Environment', printable(record.environment ?? 'unknown')],
    ...(resources ? [['Resources', countsText(resources, record.noop)]] : []),
    ...healthRows(record),
    ...(heldBack ? [['Held back', printable(`${shortCommit(wantedCommit ?? 'folder')} (${heldBack})`)]] : []),
  ];
  const changes = record.changes.map(({ resource, property, message, corrective }) => {
    return `  ${resource}${property ? `/${property}` : ''}: ${message}${corrective && !message.includes('(corrective)') ? ' (corrective)' : ''}`;
  });
  const refreshes = record.refreshes.map((refresh) => {
    const how = refresh.status === 'noop' ? 'would be ' : refresh.status === 'failure' ? 'failed, ' : '';
    return `  ${refresh.resource}: ${how}triggered by ${triggersText(refresh)}`;
  });
  const section = (title: string, body: string): string => (body ? `\n\n${bold(title)}\n${printable(body)}` : '');
  return (
    table(facts) +
    section('Changes', changes.join('\n')) +
    section('Refreshes', refreshes.join('\n')) +
    section('Error', error && !running ? errorText(error) : '') +
    section('Log', log.trimEnd())
  );
}
