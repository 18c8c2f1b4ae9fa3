import { hostHistory } from '../../../contract/host-history.js';
import { answerInBrief, type Question, written } from '../../../state/history/question.js';
import { ANSWERED, withNotes } from '../result.js';
import { isFirstRelease, tooOldNote } from '../too-old.js';
import type { HostJob } from '../visit.js';
import { historyOf, statusOf } from './host-status.js';
import { flag, toggle } from './request.js';

/** A duration has become a time by now, so every host is asked about the same span. */
function questionArgs({ since, changed, resource, events }: Question): string[] {
  return [
    ...flag('since', since?.toISOString()),
    ...flag('resource', resource && written(resource)),
    ...toggle('changed', changed),
    ...toggle('events', events),
  ];
}

/** The job of `fleet history`. A host of 1.0.0 cannot search, so it sends all that it has. */
export function historyJob(question: Question): HostJob {
  return async (session) => {
    if (isFirstRelease(await statusOf(session))) {
      const history = answerInBrief({ runs: await historyOf(session), events: [] }, question);
      return withNotes({ ...ANSWERED, history }, question.events ? tooOldNote('events') : undefined);
    }
    return { ...ANSWERED, history: await session.ask(['history', '--brief', ...questionArgs(question)], hostHistory) };
  };
}
