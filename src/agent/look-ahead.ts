import type { Puppet } from '../puppet/setup.js';
import { requireRepo } from '../repo/address.js';
import type { Release } from '../source/git-release.js';
import { checkState, ensureState } from '../state/directories.js';
import type { HeldLock } from '../state/lock/lock.js';
import { type Claim, type LockOptions, withLock } from '../state/lock/lock.js';
import { readPin } from '../state/pin.js';
import type { Io } from '../system/events.js';
import { requireRoot } from '../system/ownership.js';
import { type Choice, type ChooseOptions, choose } from './choose/choose.js';
import { sweep } from './sweep.js';

export interface LookAheadOptions extends ChooseOptions, LockOptions {
  rootless: boolean;
  ignorePin?: boolean;
}

/** The checks that `fetch` and `plan` make before anything else. */
export function prepareToLookAhead(options: LookAheadOptions): void {
  requireRepo(options);
  requireRoot(options);
  checkState(options.paths);
  ensureState(options.paths);
}

/** Takes the lock and prepares a release, with no fallback and no record. The pin counts only if nothing was asked for. */
export function lookAhead<T>(
  job: Claim & { puppet?: Puppet },
  options: LookAheadOptions,
  io: Io,
  work: (choice: Choice, release: Release, lock: HeldLock) => Promise<T> | T,
): Promise<T> {
  return withLock(job, options, io, async (lock) => {
    await sweep(options.paths, lock, io.emit);
    const pin = options.asked || options.refAsked || options.ignorePin ? null : readPin(options.paths);
    const choice = await choose({ puppet: job.puppet, pin }, options, io);
    if (!choice.release) throw choice.problem;
    return work(choice, choice.release, lock);
  });
}
