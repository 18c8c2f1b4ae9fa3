import type { ReadRecord } from '../../contract/run-record.js';
import type { Status } from '../../contract/status.js';
import { Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text.js';
import { fromRecord, type HostOutcomeDetail, withoutRun } from '../result.js';
import type { HostJob } from '../visit.js';
import { runToEnd } from './detached.js';
import { pinnedHost } from './held.js';
import { statusOf, whenFree } from './host-status.js';
import { flag, sameRef } from './request.js';
import { isFirstRelease } from './too-old.js';

export interface FleetRollback {
  commit: string;
  reason?: string;
  ignoreDisabled?: boolean;
  /** Seconds to wait for a run in progress. */
  wait: number;
}

function tooOld(): Failure {
  return new Failure('settings', 'Its papply is too old to reject a commit.', {
    hint: 'Use "papply fleet pin --previous" on all the hosts, then "papply fleet run".',
  });
}

function isOn({ current }: Status, commit: string): boolean {
  return sameRef(current?.commit ?? '', commit);
}

/** The outcome of a host that had to leave the commit. */
function afterRun(run: ReadRecord, commit: string): HostOutcomeDetail {
  const stillOn = (why: string): string => `It has rejected ${shortCommit(commit)}, but is still on it.\n${why}`;
  if (run.outcome === 'disabled') {
    const hint = 'To take it back all the same, add --ignore-disabled.';
    return { ...withoutRun('disabled', stillOn(run.error?.message ?? ''), hint), run };
  }
  if (run.error) return fromRecord(run);
  if (run.noop)
    return { ...withoutRun('failed', stillOn('Its runs are no-op.'), 'Run: papply fleet run --no-noop'), run };
  return { outcome: 'went-back', run, error: null };
}

/** The job of `fleet rollback`. A host that is asked twice does no more than one that is asked once. */
export function rollbackJob({ commit, reason, ignoreDisabled, wait: seconds }: FleetRollback): HostJob {
  return async (session) => {
    const { status, wait } = await whenFree(session, seconds, isFirstRelease);
    if (isFirstRelease(status)) throw tooOld();
    const { pin } = status;
    const wasOnIt = isOn(status, commit);
    if (wasOnIt && (pin?.kind === 'tag' || pin?.kind === 'commit')) return pinnedHost(pin);

    const how = [...flag('reason', reason), ...wait, ...(ignoreDisabled ? ['--ignore-disabled'] : [])];
    const { run } = await runToEnd(session, 'rollback', [...how, commit]);
    if (run.outcome !== 'skipped') return afterRun(run, commit);
    // The answer to an earlier try was lost, or a scheduled run came first. That run tells how it went.
    if (wasOnIt) return afterRun((await statusOf(session)).lastWholeRun ?? run, commit);
    // The pin outranks the rejection, so the next run would apply the commit.
    if (pin?.commit && sameRef(pin.commit, commit)) return { ...pinnedHost(pin), run };
    return { outcome: 'stayed', run, error: null };
  };
}
