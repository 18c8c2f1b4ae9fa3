import * as z from 'zod/mini';
import { shown } from '../../../contract/replies.js';
import { EXIT } from '../../../system/failure.js';
import { ANSWERED } from '../result.js';
import type { HostJob } from '../visit.js';
import { toggle } from './request.js';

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
