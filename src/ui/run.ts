import { folderState } from '../contract/folder.js';
import { failingIn } from '../contract/health.js';
import { isRealRun, outcomeOf, type ReadRecord, type Refresh, type ResourceCounts } from '../contract/run-record.js';
import { resourcesWith } from '../rules/run-summary.js';
import type { Emit } from '../system/events.js';
import { EXIT } from '../system/failure.js';
import {
  clip,
  commitWithSubject,
  oneLine,
  plural,
  printable,
  redact,
  shortCommit,
  someOf,
} from '../system/text/text.js';
import { labelled } from './table.js';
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

/** A checksum is only there to be told from another. */
export function shortChecksums(text: string): string {
  return text.replace(/(\{\w+\}[0-9a-f]{10})[0-9a-f]{22,}/g, '$1…');
}

function onlyResourcesFailed({ exitCode }: ReadRecord): boolean {
  return exitCode === EXIT.resourcesFailed || exitCode === EXIT.resourcesFailed + EXIT.changes;
}

/** A run's error, for a reader who has just seen why its resources failed. It only names them. */
export function briefError(record: ReadRecord): ReadRecord['error'] {
  const { error, resources } = record;
  const names = resourcesWith('failure', record);
  if (!error || !onlyResourcesFailed(record) || names.length === 0) return error;
  const count = plural(Math.max(1, resources?.failed ?? 0), 'resource');
  return { ...error, message: `${count} failed: ${redact(someOf(names, 5))}.` };
}

function reachedItsEnd(record: ReadRecord): boolean {
  const { error, fallback, health } = record;
  return !error || onlyResourcesFailed(record) || health !== null || (fallback && error.stage !== 'apply');
}

/** The last words of a run. `quietSkip` is for the daemon's polls, which would fill the log. */
export function announceEnd(record: ReadRecord, emit: Emit, quietSkip = false): void {
  const { branch, commit, dir, snapshot, resources, noop, fallback, outcome, heldBack, rolledBack } = record;
  const error = briefError(record);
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
  if (record.rolledBack) return paint('rolled back');
  if (record.health?.ok === false) return paint('unhealthy');
  return paint(fallback ? 'fallback' : outcome === 'unchanged' && noop ? 'no-op' : printable(outcome));
}

/** `canary at 0b6e4a1 "Raise the worker limit"`. */
export function codeText(record: ReadRecord): string {
  const { branch, commit, wantedCommit, subject, dir, fallback } = record;
  if (dir) return printable(`the folder ${dir}${folderState(record)}`);
  const at = commit ? ` at ${commitWithSubject(commit, subject)}` : '';
  const missed = wantedCommit && (!commit || (fallback && wantedCommit !== commit));
  return printable(`${branch ?? 'unknown'}${at}${missed ? ` (${shortCommit(wantedCommit)} was not applied)` : ''}`);
}

/** For a table's BRANCH column. */
export function branchCell({ branch = null, dir }: Partial<Pick<ReadRecord, 'branch' | 'dir'>>): string | null {
  return dir ? '(folder)' : branch && clip(printable(branch), 14);
}

/** For a table's COMMIT column. */
export function commitCell({
  commit,
  snapshot,
  baseCommit,
}: Partial<Pick<ReadRecord, 'commit' | 'snapshot' | 'baseCommit'>>): string | null {
  if (commit) return shortCommit(commit);
  return snapshot && baseCommit ? 'dirty' : null;
}

/** For the tables of `status` and `show`. A check that the error names is not named twice. */
export function healthRows({ health, rolledBack, error }: ReadRecord): string[][] {
  const names = failingIn(health).map(({ name }) => name);
  const isInError = names.length === 1 && !rolledBack && error !== null;
  const failing = isInError ? [] : names.map((name) => oneLine(name, 66));
  return [
    ...(rolledBack ? [['Rolled back', `from ${shortCommit(rolledBack.from)}`]] : []),
    ...(health?.ok ? [['Health', `${plural(health.checks.length, 'check')} passed`]] : labelled('Failing', failing)),
  ];
}

export function triggersText({ triggers, moreTriggers }: Refresh): string {
  if (triggers.length === 0) return 'resources that Puppet does not name';
  return printable(triggers.join(', ')) + (moreTriggers ? ' and more' : '');
}
