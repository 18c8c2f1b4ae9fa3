import * as z from 'zod/mini';
import { hostHistory } from '../../../contract/history.js';
import { shown } from '../../../contract/replies.js';
import { type HistoryQuery, resourceText } from '../../../state/history/query.js';
import { EXIT } from '../../../system/failure.js';
import { ANSWERED } from '../result.js';
import type { HostJob } from '../visit.js';
import { statusOf } from './host-status.js';
import { flag, toggle } from './request.js';

/** A duration has become a time by now, so every host is asked about the same span. */
function questionArgs({ since, changed, resource, events }: HistoryQuery): string[] {
  return [
    ...flag('since', since?.toISOString()),
    ...flag('resource', resource && resourceText(resource)),
    ...toggle('changed', changed),
    ...toggle('events', events),
  ];
}

/** The job of `fleet history`. */
export function historyJob(question: HistoryQuery): HostJob {
  return async (session) => {
    await statusOf(session);
    return { ...ANSWERED, history: await session.ask(['history', '--brief', ...questionArgs(question)], hostHistory) };
  };
}

/** A run in progress has no outcome or exit code yet. */
const shownSoFar = z.extend(shown, { outcome: z.nullable(z.string()), exitCode: z.nullable(z.number()) });

/** The job of `fleet show`. With no `id`, it is the host's last run. */
export function showJob(id: string | undefined, wait: boolean): HostJob {
  return async (session) => {
    const args = ['show', ...toggle('wait', wait), ...(id ? ['--', id] : [])];
    const { log, running, outcome, exitCode, ...rest } = await session.ask(args, shownSoFar);
    return {
      ...ANSWERED,
      run: { ...rest, outcome: outcome ?? 'running', exitCode: exitCode ?? EXIT.ok },
      running,
      log,
    };
  };
}
