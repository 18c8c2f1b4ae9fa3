import { answersText } from '../../../contract/bad-change.js';
import { clockTime, describeHold, type Pin, type Rejection, rejectionOf } from '../../../contract/hold.js';
import type { ReadRecord } from '../../../contract/run-record.js';
import type { Waiting } from '../../../contract/status.js';
import { shortCommit } from '../../../system/text/text.js';
import { type JobResult, withoutRun } from '../result.js';
import { sameRef } from './request.js';

/** Whether a pin is known to be to this commit. */
export function isPinnedTo({ commit: pinned, ref }: Pin, commit: string): boolean {
  return sameRef(pinned ?? ref ?? '', commit);
}

export function pinnedHost(pin: Pin, hint = 'End the pin with "papply fleet unpin".'): JobResult {
  const name = pin.commit ? shortCommit(pin.commit) : pin.ref;
  const message = name ? `It is pinned to ${name} (${describeHold(pin)}).` : 'Its pin file is damaged.';
  return withoutRun('pinned', message, hint);
}

/** What a host leaves waiting, until when, and why. */
export function waitingText(
  { commit, reason, until }: Omit<Waiting, 'branch'>,
  rejected: readonly Rejection[],
): string {
  const what = `It is holding back ${commit ? shortCommit(commit) : 'a newer snapshot'}`;
  if (until) return `${what} until its window opens, at ${clockTime(until)}.`;
  const rejection = commit ? rejectionOf({ rejected }, commit) : undefined;
  return [
    `${what}.`,
    rejection
      ? `${shortCommit(rejection.commit)} was rejected ${describeHold({ ...rejection, until: null })}.`
      : `The reason is "${reason}".`,
    ...(rejection?.reason ? [`Reason: ${rejection.reason}`] : []),
    ...(rejection ? [`This lasts until ${answersText(rejection)}.`] : []),
  ].join('\n');
}

/** The run went well, but of another commit than the one that was wanted, so it has proved nothing. */
export function heldBackHost(run: ReadRecord, reason: string, rejected: readonly Rejection[]): JobResult {
  const message = waitingText({ commit: run.wantedCommit, reason, until: run.heldUntil }, rejected);
  const hint = run.heldUntil ? 'To apply it now, add --ignore-window.' : 'To try it again, add --ignore-rejected.';
  return { ...withoutRun('held-back', message, hint), run };
}
