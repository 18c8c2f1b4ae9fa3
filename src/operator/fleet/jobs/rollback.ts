import * as z from 'zod/mini';
import { holdsOneCommit } from '../../../contract/hold.js';
import type { ReadRecord } from '../../../contract/run-record.js';
import type { Status } from '../../../contract/status.js';
import { shortCommit } from '../../../system/text/text.js';
import { fromRecord, type JobResult, withNotes, withoutRun } from '../result.js';
import type { HostJob } from '../visit.js';
import { isPinnedTo, pinnedHost } from './held.js';
import { statusOf, whenFree } from './host-status.js';
import { type FleetRequest, flag, sameRef, startedByFlag, toggle } from './request.js';
import { runToEnd } from './run.js';

interface FleetRollback extends Pick<FleetRequest, 'ignoreDisabled' | 'wait'> {
  commit: string;
  reason?: string;
}

/** A folder that is being tried hides the commit that the host goes back to afterwards. */
function isOn({ current, lastWholeRun }: Status, commit: string): boolean {
  return sameRef((current?.tried ? lastWholeRun : current)?.commit ?? '', commit);
}

/** A pin outranks a rollback, whether it keeps the host on the commit or has yet to take it there. */
function pinInTheWay(status: Status, commit: string): JobResult | undefined {
  const { pin, current } = status;
  if (!pin) return undefined;
  const isFixed = holdsOneCommit(pin, current?.branch);
  const hint = 'It has rejected nothing. End the pin with "papply fleet unpin", and repeat this.';
  return isPinnedTo(pin, commit) || (isFixed && isOn(status, commit)) ? pinnedHost(pin, hint) : undefined;
}

/** The outcome of a host that had to leave the commit. */
function afterRun(run: ReadRecord, commit: string): JobResult {
  const stillOn = (why: string): string => `It has rejected ${shortCommit(commit)}, but is still on it.\n${why}`;
  if (run.outcome === 'disabled') {
    const hint = 'To roll it back anyway, add --ignore-disabled.';
    return { ...withoutRun('disabled', stillOn(run.error?.message ?? ''), hint), run };
  }
  if (run.error) return fromRecord(run);
  if (run.noop) {
    const hint = 'To roll it back anyway, use "papply fleet run --no-noop".';
    return { ...withoutRun('failed', stillOn('Its runs are no-op.'), hint), run };
  }
  return { outcome: 'went-back', run, error: null };
}

function folderNote({ current }: Status, commit: string): string | undefined {
  if (!current?.tried || !sameRef(current.baseCommit ?? '', commit)) return undefined;
  return `It is trying a folder that has ${shortCommit(commit)} checked out, and keeps that until its next run.`;
}

function storeNote({ checkIn }: Status): string | undefined {
  return checkIn?.error ? 'Its check-ins are failing, so "papply promote" may not see this.' : undefined;
}

/** The job of `fleet rollback`. A host that is asked twice does no more than one that is asked once. */
export function rollbackJob({ commit, reason, ignoreDisabled, wait: seconds }: FleetRollback): HostJob {
  return async (session) => {
    const { status, wait } = await whenFree(session, seconds);
    const pinned = pinInTheWay(status, commit);
    if (pinned) return pinned;

    const how = [...flag('reason', reason), ...wait, ...toggle('ignore-disabled', ignoreDisabled)];
    const run = await runToEnd(session, 'rollback', [...how, startedByFlag(), commit]);
    if (run.outcome !== 'skipped') return withNotes(afterRun(run, commit), storeNote(status));
    // If it has left the commit meanwhile, that was by a try whose answer was lost, or by a run of a newer commit.
    const left = isOn(status, commit) ? (await statusOf(session)).lastWholeRun : null;
    if (left?.heldBack === 'rejected') return afterRun(left, commit);
    return withNotes({ outcome: 'stayed', run, error: null }, folderNote(status, commit));
  };
}

const liftReply = z.object({ lifted: z.array(z.string()) });

/** The job of `fleet lift`. */
export function liftJob(commit: string): HostJob {
  return async (session) => {
    const { lifted } = await session.act(['lift', startedByFlag(), commit], liftReply);
    return { outcome: lifted.length > 0 ? 'changed' : 'unchanged', run: null, error: null };
  };
}
