import { originOf } from '../code/git/repository.js';
import { isKnownToCarry } from '../contract/bad-change.js';
import { newHold, type Pin, pinnedMessage, type Rejection } from '../contract/hold.js';
import { failedWith, newRecord, type RunRecord } from '../contract/run-record.js';
import { loadPuppet } from '../puppet/setup.js';
import { checkState, ensureState } from '../state/directories.js';
import { applyEvent, currentRelease, lastApplied, lastGoodRelease } from '../state/ledger/ledger.js';
import type { AppliedRelease, Ledger } from '../state/ledger/shape.js';
import { readLedger } from '../state/ledger/store.js';
import { publishStatus } from '../state/status.js';
import type { Emit, Io } from '../system/events.js';
import type { Failure } from '../system/failure.js';
import { requireRoot } from '../system/files/ownership.js';
import { shortCommit } from '../system/text/text.js';
import { checkInAfter } from './check-in/check-in.js';
import { fixedPin } from './choose/request.js';
import { withMachineLock } from './lock.js';
import type { RunOptions } from './options.js';
import { skipped } from './record.js';
import { reject } from './rejections.js';
import { branchNews, commitMeant, nothingRejected, targetOf } from './rollback-target.js';
import { run } from './run.js';

export interface RollbackRequest {
  commit?: string;
  reason?: string;
}

/** What `rollback --json` prints. Its outcome is `skipped` if the machine only had to refuse the commit. */
type RollbackRecord = RunRecord & { rejected: Rejection };

function refusalFor(pin: Pin): Failure {
  return nothingRejected(
    pin.ref ? `${pinnedMessage(pin)}.` : 'The pin file is damaged.',
    'End the pin with "papply unpin", or move it with "papply pin --previous".',
  );
}

function assertCanRollBack(
  current: AppliedRelease,
  { commit }: Rejection,
  ledger: Ledger,
  source: RunOptions['source'],
): void {
  if (source.repo && !current.folder && originOf(source) !== current.url)
    throw nothingRejected(
      `This machine last applied code from ${current.url}.`,
      'Give the same --repo as its runs have.',
    );
  if (!lastGoodRelease(ledger))
    throw nothingRejected(
      `This machine has no good release of ${current.branch} before ${shortCommit(commit)}.`,
      'Push a fix, or choose a commit from git and run: papply pin COMMIT',
    );
}

/** The commit that a rejection would have the machine leave, if any. It throws if the rejection would be in vain. */
export function commitToLeave(
  rejection: Rejection,
  ledger: Ledger,
  pin: Pin | undefined,
  source: RunOptions['source'],
): string | undefined {
  const current = lastApplied(ledger);
  const isOnIt = current !== undefined && isKnownToCarry(current.commit, rejection);
  // A pin that no run has followed yet would apply the commit all the same.
  if (pin && (isOnIt || pin.commit?.startsWith(rejection.commit))) throw refusalFor(pin);
  if (!isOnIt) return undefined;
  assertCanRollBack(current, rejection, applyEvent(ledger, { kind: 'rejected', rejection }), source);
  return current.commit;
}

/** It needs the lock. */
function rejectByHand(
  rejection: Rejection,
  options: RunOptions,
  emit: Emit,
): { rejected: Rejection; leaving?: string } {
  const { paths, source, policy } = options;
  const ledger = readLedger(paths);
  const leaving = commitToLeave(rejection, ledger, fixedPin(options, lastApplied(ledger)?.branch), source);
  return { rejected: reject(rejection, policy.startedBy, paths, emit), leaving };
}

function inDoubt({ commit, namedOn = '' }: Rejection, why: Failure): Failure {
  const message = `${shortCommit(commit)} is rejected, but this machine cannot tell whether ${shortCommit(namedOn)} has its change.`;
  const hint = `The first run that reaches the server finds out, and rolls back if so. To leave ${shortCommit(namedOn)} now: papply rollback ${shortCommit(namedOn)}`;
  return why.with({ message: `${message}\n${why.message}`, hint });
}

/** Rejects a commit, and applies the last good release before it if the machine has its change. */
export async function rollBack(request: RollbackRequest, options: RunOptions, io: Io): Promise<RollbackRecord> {
  const { paths, policy } = options;
  requireRoot(policy);
  checkState(paths);
  ensureState(paths);
  const draft = { ...newRecord(), startedBy: policy.startedBy ?? null };
  // Before any wait: the run in progress may go back by itself, and the good commit would then be the current one.
  const commit = commitMeant(request.commit, readLedger(paths), paths);
  const { by, at } = newHold();
  const puppet = await loadPuppet(options.puppet, paths, io);
  const { rejected, leaving, doubt } = await withMachineLock(
    { id: draft.id, command: 'rollback', wait: policy.wait, puppet },
    paths,
    io,
    async () => {
      const { change, doubt } = await targetOf(
        commit,
        request.commit !== undefined,
        readLedger(paths),
        branchNews(options, io),
      );
      const result = rejectByHand({ ...change, reason: request.reason ?? null, by, at }, options, io.emit);
      publishStatus(paths, puppet.paths, io.emit);
      return { ...result, doubt };
    },
  );
  if (!leaving) {
    const branch = currentRelease(readLedger(paths))?.branch ?? null;
    const stayed = skipped({ ...draft, seconds: 0, branch }, paths);
    await checkInAfter(stayed, options, io);
    return { ...(doubt ? failedWith(stayed, inDoubt(rejected, doubt)) : stayed), rejected };
  }
  const atOnce: RunOptions['policy'] = { ...policy, rollBackFrom: leaving, splay: false, ifChanged: false };
  return { ...(await run({ ...options, policy: atOnce }, io)), rejected };
}
