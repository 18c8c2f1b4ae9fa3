import type { Gaps, HostHistory, MachineEvent, RunSummary } from '../../contract/history.js';
import { isEventful, isRealRun, type ReadRecord } from '../../contract/run-record.js';
import { mayStandFor } from '../../rules/public-names.js';
import { foldRepeats, MAX_NAME_LENGTH, MAX_NAMES, summaryOf, withFewerNames } from '../../rules/run-summary.js';
import { clip } from '../../system/text/text.js';
import { KEPT_EVENTS } from './events.js';
import { startOfHistory } from './save.js';

/** With no type, the title is that of a resource of any type. */
export interface ResourceName {
  type?: string;
  title: string;
}

/** What is asked of a history, on a machine, over SSH or in a check-in. */
export interface HistoryQuery {
  since?: Date;
  /** Only runs that changed something. */
  changed?: boolean;
  /** Only runs in which this changed or failed. */
  resource?: ResourceName;
  events?: boolean;
}

/** What a machine has kept. The lists are newest first. */
export interface StoredHistory {
  runs: readonly ReadRecord[];
  events: readonly MachineEvent[];
  /** The last time at which a run was dropped early, for want of room. */
  cutAt?: string;
}

export function resourceText({ type, title }: ResourceName): string {
  return type ? `${type}[${title}]` : title;
}

const withoutSlash = (title: string): string => title.replace(/(?<=.)\/$/, '');

export function isNamed(name: string, { type, title }: ResourceName): boolean {
  const ownType = name.slice(0, name.indexOf('['));
  if (type && type.toLowerCase() !== ownType.toLowerCase()) return false;
  const bare = withoutSlash(title);
  return [bare, `${bare}/`].some((each) => name === clip(`${ownType}[${each}]`, MAX_NAME_LENGTH));
}

export function isInTime(at: string, { since }: HistoryQuery): boolean {
  return !since || Date.parse(at) >= since.getTime();
}

/** It is `perhaps` for a run that does not name all that it did. */
function matches(run: RunSummary, question: HistoryQuery): 'yes' | 'no' | 'perhaps' {
  const { changed, resource } = question;
  if (!isInTime(run.startedAt, question)) return 'no';
  if (resource) {
    const names = changed ? run.changed : [...run.changed, ...run.failed];
    if (names.some((name) => isNamed(name, resource))) return 'yes';
    const isCut = /^(exec)?$/i.test(resource.type ?? '') && names.some((name) => mayStandFor(name, resource.title));
    return run.unreported || run.unlisted > 0 || isCut ? 'perhaps' : 'no';
  }
  if (!changed || run.outcome === 'changed' || run.changed.length + run.unlisted > 0) return 'yes';
  return run.unreported ? 'perhaps' : 'no';
}

export function wholeSummary(run: ReadRecord): RunSummary {
  return summaryOf(run, Number.POSITIVE_INFINITY);
}

/** The runs that match, and the ids of those that may. */
export function matchingRuns<Run>(
  runs: readonly Run[],
  summarise: (run: Run) => RunSummary,
  question: HistoryQuery,
): { found: Run[]; unsure: string[] } {
  const found: Run[] = [];
  const unsure: string[] = [];
  for (const run of runs) {
    const summary = summarise(run);
    const match = matches(summary, question);
    if (match === 'yes') found.push(run);
    if (match === 'perhaps') unsure.push(summary.id);
  }
  return { found, unsure };
}

/** A run with only the names that were asked about. The others are counted. */
export function narrowed(run: RunSummary, { resource }: HistoryQuery): RunSummary {
  return withFewerNames(run, MAX_NAMES, (name) => !resource || isNamed(name, resource));
}

/** The start of what is known, if the question reaches back past it. One with no `since` asks only for what is kept. */
export function gapBefore(start: string | null | undefined, { since }: HistoryQuery): string | null {
  return since && start && Date.parse(start) > since.getTime() ? start : null;
}

export interface HistoryMatches {
  runs: ReadRecord[];
  events: MachineEvent[];
  gaps: Gaps;
}

/** The runs and events that match. `onlyEventful` says that runs which neither changed nor failed are of no interest. */
export function searchHistory(kept: StoredHistory, question: HistoryQuery, onlyEventful = false): HistoryMatches {
  const { found, unsure } = matchingRuns(kept.runs, wholeSummary, question);
  const events = question.events ? kept.events : [];
  const times = kept.runs.filter(isRealRun).map(({ startedAt }) => startedAt);
  const start = startOfHistory(times, kept.cutAt, onlyEventful || Boolean(question.changed || question.resource));
  return {
    runs: found,
    events: events.filter(({ at }) => isInTime(at, question)),
    gaps: {
      runsSince: gapBefore(start, question),
      eventsSince: events.length >= KEPT_EVENTS ? gapBefore(events.at(-1)?.at, question) : null,
      unsure,
    },
  };
}

/** The answer for `fleet history`, which like a check-in tells only of the runs that changed or failed. */
export function briefHistory(kept: StoredHistory, question: HistoryQuery): HostHistory {
  const { runs, ...rest } = searchHistory(kept, question, true);
  const eventful = runs.map(wholeSummary).filter(isEventful);
  return { runs: foldRepeats(eventful.map((run) => narrowed(run, question))), ...rest };
}

export interface RunsAndEvents<Run> {
  runs: Run[];
  events: MachineEvent[];
}

export type TimelineItem<Run> = { run: Run } | { event: MachineEvent };

/** Both lists as one, newest first. Each keeps its own order, which is right even where the clock has jumped. */
export function timeline<Run extends { startedAt: string }>({ runs, events }: RunsAndEvents<Run>): TimelineItem<Run>[] {
  const moments: TimelineItem<Run>[] = [];
  let next = 0;
  for (const run of runs) {
    for (let event = events[next]; event && Date.parse(event.at) > Date.parse(run.startedAt); event = events[++next])
      moments.push({ event });
    moments.push({ run });
  }
  return [...moments, ...events.slice(next).map((event) => ({ event }))];
}

/** At most `limit` of the runs and events together. */
export function newest<Run extends { startedAt: string }>(all: RunsAndEvents<Run>, limit?: number): RunsAndEvents<Run> {
  const moments = timeline(all).slice(0, limit);
  const runs = moments.filter((moment) => 'run' in moment).length;
  return { runs: all.runs.slice(0, runs), events: all.events.slice(0, moments.length - runs) };
}
