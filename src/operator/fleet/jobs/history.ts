import { hostHistory } from '../../../contract/host-history.js';
import { type Question, written } from '../../../state/history/question.js';
import { ANSWERED } from '../result.js';
import type { HostJob } from '../visit.js';
import { statusOf } from './host-status.js';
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

/** The job of `fleet history`. */
export function historyJob(question: Question): HostJob {
  return async (session) => {
    await statusOf(session);
    return { ...ANSWERED, history: await session.ask(['history', '--brief', ...questionArgs(question)], hostHistory) };
  };
}
