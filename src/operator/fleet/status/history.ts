import type { CheckIn } from '../../../contract/check-in.js';
import type { HostHistory } from '../../../contract/history.js';
import { clockTime } from '../../../contract/hold.js';
import { endedWell } from '../../../rules/acceptance.js';
import { staleAfter, stateOf } from '../../../rules/machine-state.js';
import { gapBefore, type HistoryQuery, isInTime, matchingRuns, narrowed } from '../../../state/history/query.js';
import { secondsSince } from '../../../system/time/duration.js';
import { ANSWERED, type HostResult } from '../result.js';
import { readStore, type StoreQuery } from './from-store.js';

function historyIn(
  { runs, runsSince, historySince, events, eventsSince }: CheckIn,
  question: HistoryQuery,
): HostHistory {
  const { found, unsure } = matchingRuns(runs, (run) => run, question);
  return {
    runs: found.map((run) => narrowed(run, question)),
    events: question.events ? events.filter((event) => isInTime(event.at, question)) : [],
    gaps: {
      runsSince: gapBefore(runsSince ?? historySince, question),
      eventsSince: question.events ? gapBefore(eventsSince, question) : null,
      unsure,
    },
  };
}

/** A check-in's answer, in the shape of one over SSH. */
export function answerFrom(checkIn: CheckIn, question: HistoryQuery): HostResult {
  const { certname, at, status, runsSince, eventsSince } = checkIn;
  const notes = [
    secondsSince(at) > staleAfter(status) && `It last checked in at ${clockTime(at)}. What came later is not known.`,
    !question.since &&
      (runsSince || (question.events && eventsSince)) &&
      'Its check-in has only its recent history. Ask it over SSH to see more.',
  ].filter((note) => typeof note === 'string');
  return { host: certname, ...ANSWERED, history: historyIn(checkIn, question), ...(notes.length > 0 && { notes }) };
}

function hasEndedWell({ status, at }: CheckIn): boolean {
  const limit = staleAfter(status);
  return endedWell(stateOf(status, { now: Date.now(), checkedInAt: at, warnAge: limit, criticalAge: limit }));
}

/** What `answer` makes of each check-in. Those who have left a pool are there only if they were named. */
export async function readAnswers(
  query: StoreQuery,
  answer: (checkIn: CheckIn) => HostResult,
  signal: AbortSignal,
): Promise<HostResult[]> {
  const ended = new Set<HostResult>();
  const keep = (checkIn: CheckIn): HostResult => {
    const result = answer(checkIn);
    if (checkIn.key && !query.onlyThese && hasEndedWell(checkIn)) ended.add(result);
    return result;
  };
  return (await readStore(query, keep, signal)).filter((each) => !(each.pool && ended.has(each)));
}
