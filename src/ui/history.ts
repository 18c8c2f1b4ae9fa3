import type { Gaps, MachineEvent, RunSummary } from '../contract/history.js';
import { clockTime } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import { describeStartedBy } from '../contract/started-by.js';
import { type HistoryQuery, narrowed, type RunsAndEvents, timeline, wholeSummary } from '../state/history/query.js';
import { clip, oneLine, plural, shortCommit, shortRef, someOf } from '../system/text/text.js';
import { branchCell, commitCell, outcomeText } from './run.js';
import { secondsCell, tableRows, titleRow } from './table.js';
import { coloursFor } from './terminal.js';
import { columnsOf, wrapped } from './wrap.js';

/** An indented line of a history, with text from outside. */
export function entry(text: string, indent: number): string {
  return wrapped(oneLine(text), indent, 2);
}

/** `2026-12-25 10:15 UTC  pinned canary, by ann`, and under it until when and why. */
export function eventLines({ at, kind, by, fleet, ref, reason, until }: MachineEvent, indent = 0): string[] {
  const what = ref ? `${kind} ${clip(shortRef(ref), 24)}` : kind;
  const who = by ? `, by ${fleet ? describeStartedBy({ trigger: 'fleet', user: by }) : by}` : '';
  const details = [until && `until ${clockTime(until)}`, reason].filter((line) => typeof line === 'string');
  return [
    coloursFor(process.stdout).yellow(entry(`${clockTime(at)}  ${what}${who}`, indent)),
    ...details.map((line) => entry(line, indent + 2)),
  ];
}

/** `changed File[/etc/motd]`, for at most `most` of the resources that a run names. */
export function nameLines({ changed, failed }: RunSummary, most: number): string[] {
  return [...failed.map((name) => `failed ${name}`), ...changed.map((name) => `changed ${name}`)].slice(0, most);
}

/** What is out of the ordinary in how a run came about. */
function originLine({ startedBy, tags, skipTags }: ReadRecord): string {
  const parts = [
    startedBy && startedBy.trigger !== 'schedule' && describeStartedBy(startedBy),
    tags.length > 0 && `tags ${tags.join(',')}`,
    skipTags.length > 0 && `skip-tags ${skipTags.join(',')}`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** `"Raise the worker limit" (written by NAME)`, in about `room` columns. */
export function subjectText(
  { subject = null, author }: Partial<Pick<RunSummary, 'subject' | 'author'>>,
  room: number,
): string | null {
  const by = author ? ` (written by ${clip(author, 30)})` : '';
  return subject && `"${clip(subject, Math.max(40, room - 4 - by.length))}"${by}`;
}

export function rollbackText({ rolledBack }: Pick<RunSummary, 'rolledBack'>): string | null {
  if (!rolledBack) return null;
  return ['from', shortCommit(rolledBack.from), subjectText(rolledBack, 48), 'to', shortCommit(rolledBack.to)]
    .filter(Boolean)
    .join(' ');
}

/** A subject is shown once, under the oldest of the runs in a row that have its commit. */
function runDetails(run: ReadRecord, older: ReadRecord | undefined, question: HistoryQuery): string[] {
  const origin = originLine(run);
  const isNew = run.commit !== older?.commit || !older.subject;
  const subject = isNew && subjectText(run, columnsOf() - 2 - origin.length);
  const names = question.resource ? nameLines(narrowed(wholeSummary(run), question), 5) : [];
  const { dim } = coloursFor(process.stdout);
  const about = [subject, origin].filter(Boolean).join(', ');
  return [rollbackText(run), about, ...names].flatMap((line) => (line ? dim(entry(line, 2)) : []));
}

function runRow(run: ReadRecord, branchWidth: number): string[] {
  return [
    run.id,
    outcomeText(run),
    clip(branchCell(run) ?? '-', branchWidth),
    commitCell(run) ?? '-',
    String(run.resources?.changed ?? '-'),
    String(run.resources?.failed ?? '-'),
    secondsCell(run.seconds),
  ];
}

/** `kept` is the runs that were searched. */
export function historyText(
  shown: RunsAndEvents<ReadRecord>,
  question: HistoryQuery,
  kept: readonly ReadRecord[],
): string {
  const { runs, events } = shown;
  const oldest = kept.at(-1);
  if (runs.length + events.length === 0) {
    if (!oldest) return 'papply has not run yet.';
    return `No run matches. The history has ${plural(kept.length, 'run')}, from ${clockTime(oldest.startedAt)} on.`;
  }
  const titles = titleRow(['RUN', 'OUTCOME', 'BRANCH', 'COMMIT', 'CHANGED', 'FAILED', 'TIME']);
  // "trial failed" is the longest outcome.
  const branchWidth = runs.some(({ trial }) => trial) ? 10 : 13;
  const [heading = '', ...rows] = tableRows([titles, ...runs.map((run) => runRow(run, branchWidth))]);
  let index = 0;
  const lines = timeline(shown).flatMap((moment) => {
    if ('event' in moment) return eventLines(moment.event);
    return [rows[index++], ...runDetails(moment.run, runs[index], question)];
  });
  return [...(runs.length > 0 ? [heading] : []), ...lines].join('\n');
}

/** What the list leaves open. `hidden` is how many matches the usual limit has cut off. */
export function gapNotes({ runsSince, eventsSince, unsure }: Gaps, hidden: number): string[] {
  return [
    hidden > 0 && `Not shown: ${plural(hidden, 'older run')}. To see more, give --limit or --since.`,
    runsSince && `The history is complete from ${clockTime(runsSince)} on.`,
    eventsSince && `Events from before ${clockTime(eventsSince)} are no longer kept.`,
    unsure.length > 0 && `These runs may match too, but their records do not list every change:\n${someOf(unsure, 2)}`,
  ].filter((note) => typeof note === 'string');
}
