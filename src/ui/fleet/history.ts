import type { RunSummary } from '../../contract/history.js';
import { clockTime } from '../../contract/hold.js';
import { describeStartedBy } from '../../contract/started-by.js';
import { type HostResult, labelOf, withNotes } from '../../operator/fleet/result.js';
import { isUnverified } from '../../rules/acceptance.js';
import type { RunWithLog } from '../../state/history/find.js';
import { type HistoryQuery, resourceText, timeline } from '../../state/history/query.js';
import { shellQuote } from '../../system/process/shell.js';
import { clip, plural, printable, shortCommit, someOf } from '../../system/text/text.js';
import { entry, eventLines, nameLines, rollbackText, subjectText } from '../history.js';
import { showText, withoutLogHint } from '../show.js';
import { coloursFor } from '../terminal.js';
import { wrapped } from '../wrap.js';
import { asPrintable, hintForRun, remarks, totalsText } from './summary.js';

const MAX_NAMED = 3;

const markedName = (result: HostResult): string => `${labelOf(result)}${isUnverified(result) ? ' (unverified)' : ''}`;

function runLines(run: RunSummary, { resource }: HistoryQuery): string[] {
  const { id, startedAt, startedBy, outcome, branch, commit, trial, rolledBack, cause, repeats } = run;
  const { red, reset } = coloursFor(process.stdout);
  const what = rolledBack ? 'rolled back' : trial ? `${outcome} (trial)` : outcome;
  const code = [branch && clip(branch, 14), commit && shortCommit(commit)].filter(Boolean).join(' ');
  const heading = [clockTime(startedAt), `run ${id.slice(-4)}`, what, code].filter(Boolean).join('  ');
  const about = [subjectText(run, 48), startedBy && describeStartedBy(startedBy)].filter(Boolean);
  const names = nameLines(run, MAX_NAMED);
  const more = run.changed.length + run.failed.length + run.unlisted - names.length;
  const missed = !rolledBack && run.wantedCommit !== commit && run.wantedCommit;
  const details = [
    rollbackText(run),
    about.join(', '),
    missed && `the requested ${shortCommit(missed)} was not applied`,
    repeats && `the last of ${repeats.count} runs that did the same, since ${clockTime(repeats.since)}`,
    // Such a cause would only repeat the list.
    !(run.causedByResources && run.failed.length > 0) && cause,
    ...names,
    more > 0 && names.length > 0 && !resource && `and ${plural(more, 'other resource')}`,
  ];
  return [
    (outcome === 'failed' ? red : reset)(entry(heading, 2)),
    ...details.flatMap((line) => (line ? entry(line, 4) : [])),
  ];
}

function hostText(host: string, history: NonNullable<HostResult['history']>, question: HistoryQuery): string {
  const lines = timeline(history).flatMap((each) =>
    'run' in each ? runLines(each.run, question) : eventLines(each.event, 2),
  );
  const cut = (history.older?.runs ?? 0) + (history.older?.events ?? 0);
  const older = cut > 0 ? [`  and ${cut} more before that; to see them, raise --limit`] : [];
  return [coloursFor(process.stdout).bold(host), ...lines, ...older].join('\n');
}

/** They name no time or run, so that a large fleet has each of them once. The JSON has the rest. */
function withGapNotes(result: HostResult): HostResult {
  const { runsSince, eventsSince, unsure = [] } = result.history?.gaps ?? {};
  const notes = [
    runsSince && 'Its history begins later than --since asks.',
    eventsSince && 'Its events do not reach back as far as --since asks.',
    unsure.length > 0 && 'Some of its runs may match too, but their records do not list every change.',
  ];
  return { ...result, ...withNotes(result, ...notes.map((note) => note || undefined)) };
}

function verdictText(hosts: readonly string[], { changed, resource }: HistoryQuery): string {
  const what = resource ? printable(resourceText(resource)) : 'Something';
  const verb = changed ? 'changed' : 'changed or failed';
  if (hosts.length === 0)
    return resource ? `No run was found in which ${what} ${verb}.` : `No run was found that ${verb}.`;
  return `${what} ${verb} on ${plural(hosts.length, 'host')}: ${someOf(hosts, MAX_NAMED)}.`;
}

export function fleetHistoryText(all: readonly HostResult[], question: HistoryQuery): string {
  if (all.length === 0) return 'No machine has checked in yet.';
  const results = asPrintable(all).map(withGapNotes);
  const lists = results.flatMap(({ history, ...result }) =>
    history && history.runs.length + history.events.length > 0 ? hostText(markedName(result), history, question) : [],
  );
  const found = results.filter(({ history }) => history?.runs.length || history?.older?.runs).map(markedName);
  return [...lists, ...remarks(results), `${wrapped(verdictText(found, question))}\n${totalsText(results)}`].join(
    '\n\n',
  );
}

/** A host's run, with the hint as it holds on the controller. */
export function fleetShowText(host: string, shown: RunWithLog): string {
  const record = withoutLogHint(shown.record);
  const error = record.error && { ...record.error, hint: hintForRun(record, shellQuote(host)) };
  return showText({ ...shown, record: { ...record, error } });
}
