import { requireSource } from '../code/git/repository.js';
import type { Fetched } from '../contract/replies.js';
import { runId } from '../contract/run-record.js';
import { checkLayout } from '../puppet/layout.js';
import { loadPuppet, type Puppet } from '../puppet/setup.js';
import { checkState, ensureState } from '../state/directories.js';
import { updateLedger } from '../state/ledger/store.js';
import type { Claim, HeldLock } from '../state/lock/lock.js';
import { ignore } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { requireRoot } from '../system/files/ownership.js';
import type { ReadyChoice } from './choose/choice.js';
import { chooseRelease } from './choose/choose.js';
import { lookingAhead } from './choose/request.js';
import { namesForPuppet } from './environment-link.js';
import { withMachineLock } from './lock.js';
import type { Options } from './options.js';
import { prune } from './prune.js';

export type LookAheadOptions = Options<
  'paths' | 'source' | 'request' | 'node' | 'layout' | 'puppet' | 'policy' | 'checkIn'
>;

/** The checks that `fetch` and `plan` make before anything else. */
export function checkAccess({ paths, source, policy }: Options<'paths' | 'source' | 'policy'>): void {
  requireSource(source);
  requireRoot(policy);
  checkState(paths);
  ensureState(paths);
}

/** Takes the lock and prepares a release, with no fallback and no record. */
export function withRelease<T>(
  { puppet, ...claim }: Omit<Claim, 'wait'> & { puppet?: Puppet },
  options: LookAheadOptions,
  io: Io,
  work: (choice: ReadyChoice, lock: HeldLock) => Promise<T>,
): Promise<T> {
  return withMachineLock({ ...claim, puppet, wait: options.policy.wait }, options.paths, io, async (lock) => {
    const choice = await chooseRelease({ puppet }, { ...options, request: lookingAhead(options.request) }, io);
    try {
      if (choice.kind === 'failed') throw choice.failure;
      // It was given no rule to skip by.
      return await work(choice as ReadyChoice, lock);
    } finally {
      prune(options, io.emit, choice.kind === 'ready' ? choice.release : undefined);
    }
  });
}

/** Fetches and prepares a commit, and applies nothing. It works while runs are disabled, and without Puppet. */
export async function fetchRelease(options: LookAheadOptions, io: Io): Promise<Fetched> {
  checkAccess(options);
  const puppet = await loadPuppet(options.puppet, options.paths, io).catch(ignore);
  return withRelease({ id: runId(), command: 'fetch', puppet }, options, io, async ({ request, node, release }) => {
    // A commit that could not be applied is not a success here either.
    checkLayout(release, options.layout, node?.hasClasses ?? false, puppet);
    updateLedger(options.paths, { kind: 'fetched', release }, io.emit);
    const { environment, tip = null, subject, dir } = release;
    const { branch, commit } = namesForPuppet(release);
    return { branch, branchFrom: request.from, environment, commit, tipCommit: tip, subject, dir };
  });
}
