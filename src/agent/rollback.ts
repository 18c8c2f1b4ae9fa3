import { originOf } from '../code/git/repository.js';
import { allReleases } from '../code/release/store.js';
import { AUTO_ROLLBACK, newHold, type Pin, pinnedMessage, type Rejection, rejectionOf } from '../contract/hold.js';
import { newRecord, type RunRecord } from '../contract/run-record.js';
import { loadPuppet } from '../puppet/setup.js';
import { checkState, ensureState } from '../state/directories.js';
import { currentRelease, lastApplied, lastGoodRelease } from '../state/ledger/ledger.js';
import type { AppliedRelease, Ledger } from '../state/ledger/shape.js';
import { readLedger } from '../state/ledger/store.js';
import type { Paths } from '../state/paths.js';
import { publishStatus } from '../state/status.js';
import type { Emit, Io } from '../system/events.js';
import { Failure, usage } from '../system/failure.js';
import { requireRoot } from '../system/files/ownership.js';
import { clip, shortCommit } from '../system/text/text.js';
import { checkInAfter } from './check-in/check-in.js';
import { fixedPin } from './choose/request.js';
import { withMachineLock } from './lock.js';
import type { RunOptions } from './options.js';
import { skipped } from './record.js';
import { failedPush, reject } from './rejections.js';
import { run } from './run.js';

export interface RollbackRequest {
  commit?: string;
  reason?: string;
}

/** What `rollback --json` prints. Its outcome is `skipped` if the machine only had to refuse the commit. */
type RollbackRecord = RunRecord & { rejected: Rejection };

/** Shorter ones could also stand for a commit that is yet to be made. */
const COMMIT = /^([0-9a-f]{7,64}|snapshot-[0-9a-f]{12})$/;

function nothingRejected(message: string, hint: string): Failure {
  return new Failure('release', `${message} Nothing was rejected.`, { hint });
}

/** In full, if this machine knows it. With none named, the commit that came last, even if it did not compile. */
function commitMeant(named: string | undefined, ledger: Ledger, paths: Paths): string {
  if (named === undefined) {
    const current = currentRelease(ledger);
    if (!current) throw nothingRejected('This machine has applied nothing yet.', 'To refuse a commit, name it.');
    if (current.tried)
      throw nothingRejected('This machine is on code that was only tried.', 'To leave that: papply run');
    const pushed = failedPush(ledger, paths);
    const earlier = pushed && rejectionOf(ledger, pushed);
    // Whoever was woken by the alarm may not know that yet, and would reject the good commit.
    if (earlier && earlier.by === AUTO_ROLLBACK) {
      const good = shortCommit(current.commit);
      throw nothingRejected(
        `This machine already went back from ${shortCommit(earlier.commit)} by itself.`,
        `To leave ${good} too, name it: papply rollback ${good}`,
      );
    }
    return pushed && !earlier ? pushed : current.commit;
  }
  const start = named.toLowerCase();
  if (!COMMIT.test(start))
    throw usage(
      `"${clip(named, 80)}" is not a commit.`,
      'Give at least seven of its hex digits. "papply history" lists them.',
    );
  const known = [...ledger.applied, ...allReleases(paths), ...ledger.rejected].map(({ commit }) => commit);
  return known.find((commit) => commit.startsWith(start)) ?? start;
}

function refusalFor(pin: Pin): Failure {
  return nothingRejected(
    pin.ref ? `${pinnedMessage(pin)}.` : 'The pin file is damaged.',
    'End the pin with "papply unpin", or move it with "papply pin --previous".',
  );
}

function assertCanRollBack(current: AppliedRelease, ledger: Ledger, options: RunOptions): void {
  if (options.source.repo && !current.folder && originOf(options.source) !== current.url)
    throw nothingRejected(
      `This machine last applied code from ${current.url}.`,
      'Give the same --repo as its runs have.',
    );
  if (!lastGoodRelease(ledger))
    throw nothingRejected(
      `This machine has no good release of ${current.branch} before ${shortCommit(current.commit)}.`,
      'Push a fix, or choose a commit from git and run: papply pin COMMIT',
    );
}

/** Rejects the commit unless that would be in vain, and says whether the machine has to leave it. It needs the lock. */
function rejectByHand(rejection: Rejection, options: RunOptions, emit: Emit): { rejected: Rejection; isOnIt: boolean } {
  const { paths } = options;
  const ledger = readLedger(paths);
  const current = lastApplied(ledger);
  const isOnIt = current?.commit.startsWith(rejection.commit) === true;
  const pin = fixedPin(options, current?.branch);
  // A pin that no run has followed yet would apply the commit all the same.
  if (pin && (isOnIt || pin.commit?.startsWith(rejection.commit))) throw refusalFor(pin);
  if (current && isOnIt) assertCanRollBack(current, ledger, options);
  return { rejected: reject(rejection, options.policy.startedBy, paths, emit), isOnIt };
}

/** Rejects a commit, and applies the last good release if the machine is on it. */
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
  const { rejected, isOnIt } = await withMachineLock(
    { id: draft.id, command: 'rollback', wait: policy.wait, puppet },
    paths,
    io,
    async () => {
      const result = rejectByHand({ commit, reason: request.reason ?? null, by, at }, options, io.emit);
      publishStatus(paths, puppet.paths, io.emit);
      return result;
    },
  );
  if (!isOnIt) {
    const branch = currentRelease(readLedger(paths))?.branch ?? null;
    const stayed = skipped({ ...draft, seconds: 0, branch }, paths);
    await checkInAfter(stayed, options, io);
    return { ...stayed, rejected };
  }
  const atOnce: RunOptions['policy'] = { ...policy, rollBackFrom: commit, splay: false, ifChanged: false };
  return { ...(await run({ ...options, policy: atOnce }, io)), rejected };
}
