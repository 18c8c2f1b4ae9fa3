import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { type Disabled, disabledState, type HoldLength, type Pin, pinState } from '../../../contract/hold.js';
import { MAX_WAIT } from '../../../settings/schema.js';
import { shortCommit } from '../../../system/text/text.js';
import { type JobResult, withNotes } from '../result.js';
import type { Session } from '../session.js';
import type { HostJob } from '../visit.js';
import { statusOf, whenFree } from './host-status.js';
import { flag, startedByFlag } from './request.js';

/** A first pin may have no `was`. */
const holdReply = z.union([
  z.object({ disabled: z.nullable(disabledState), was: z.nullish(disabledState), running: z.optional(z.unknown()) }),
  z.object({ pin: z.nullable(pinState), was: z.nullish(pinState) }),
]);

type MaybeHold = Disabled | Pin | null;

/** A hold that was only set again, by the same person and on the same terms, has not changed. */
function sameHold(one: MaybeHold, other: MaybeHold): boolean {
  return isDeepStrictEqual(one && { ...one, at: '' }, other && { ...other, at: '' });
}

/** Sets or ends a hold. A command whose answer was lost is sent again only if it did nothing. */
async function setHold(
  session: Session,
  hold: 'disabled' | 'pin',
  [command, ...args]: readonly [string, ...string[]],
  term?: HoldLength,
): Promise<JobResult> {
  const before = (await statusOf(session))[hold];
  let answerLost = false;
  const recover = async (): Promise<z.infer<typeof holdReply> | undefined> => {
    answerLost = true;
    const status = await statusOf(session);
    if (isDeepStrictEqual(status[hold], before)) return undefined;
    return hold === 'pin' ? { pin: status.pin } : { disabled: status.disabled, running: status.running };
  };
  const ending = term instanceof Date ? flag('until', term.toISOString()) : flag('for', term);
  const reply = await session.act([command, ...ending, startedByFlag(), ...args], holdReply, { recover });
  const was = answerLost || reply.was === undefined ? before : reply.was;
  const now = 'pin' in reply ? reply.pin : reply.disabled;
  const state = 'pin' in reply ? { pin: reply.pin } : { disabled: reply.disabled, running: Boolean(reply.running) };
  const outcome = sameHold(was, now) ? 'unchanged' : 'changed';
  return { outcome, run: null, error: null, ...state, was };
}

export function disableJob(reason: string | undefined, term: HoldLength): HostJob {
  return (session) => setHold(session, 'disabled', ['disable', ...(reason ? ['--', reason] : [])], term);
}

/** `target` is the arguments that say what to pin the host to. */
export function pinWith(target: readonly string[], term: HoldLength): HostJob {
  return (session) => setHold(session, 'pin', ['pin', ...target], term);
}

export function pinJob(ref: string, term: HoldLength): HostJob {
  return pinWith(['--', ref], term);
}

export const enableJob: HostJob = (session) => setHold(session, 'disabled', ['enable']);
export const unpinJob: HostJob = (session) => setHold(session, 'pin', ['unpin']);

/** `fleet pin --current`. A run in progress may yet move the host, so that ends first. */
export function pinCurrentJob(term: HoldLength): HostJob {
  return async (session) => {
    const { status, wait } = await whenFree(session, MAX_WAIT);
    const pinned = await pinWith(['--current', ...wait], term)(session);
    const { good = true } = status.current ?? {};
    const commit = shortCommit(pinned.pin?.ref ?? '');
    if (status.current?.tried)
      return withNotes(pinned, `Its trial folder is not pinned. Its next run applies ${commit}.`);
    return withNotes(pinned, good ? undefined : `The last regular run of ${commit} failed, or it has had none.`);
  };
}
