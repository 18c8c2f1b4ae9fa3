import * as z from 'zod/mini';
import { disabledState, pinState } from '../../contract/hold.js';
import type { HostOutcomeDetail } from '../result.js';
import type { HostJob } from '../visit.js';
import { statusOf } from './host-status.js';
import { flag } from './request.js';

const steered = z.union([
  z.object({ disabled: z.nullable(disabledState), was: z.optional(z.unknown()), running: z.optional(z.unknown()) }),
  z.object({ pin: z.nullable(pinState), was: z.optional(z.unknown()) }),
]);

function steer(args: readonly string[]): HostJob {
  return async (session): Promise<HostOutcomeDetail> => {
    if (session.patient) await statusOf(session);
    const { was, ...now } = await session.act(args, steered);
    const state = 'pin' in now ? { pin: now.pin } : { disabled: now.disabled, running: Boolean(now.running) };
    return { outcome: was === null ? 'unchanged' : 'changed', run: null, error: null, ...state };
  };
}

export function disableJob(reason: string | undefined, seconds: number | undefined): HostJob {
  return steer(['disable', ...flag('for', seconds), ...(reason ? ['--', reason] : [])]);
}

/** With no `ref`, each host goes back to the commit that it applied before. */
export function pinJob(ref: string | undefined, seconds: number | undefined): HostJob {
  return steer(['pin', ...flag('for', seconds), ...(ref ? ['--', ref] : ['--previous'])]);
}

export const enableJob = steer(['enable']);
export const unpinJob = steer(['unpin']);
