// What `papply rollback` rejects: which commit is meant, and which of the machine's releases have its change.
import { allReleases } from '../code/release/store.js';
import { withSource } from '../code/source/with-source.js';
import type { BadChange } from '../contract/bad-change.js';
import { AUTO_ROLLBACK, rejectionOf } from '../contract/hold.js';
import { carriersAmong, type Finding } from '../rules/bad-change.js';
import { appliedFrom, changeOf, currentRelease, isOn, lastApplied } from '../state/ledger/ledger.js';
import type { AppliedRelease, Ledger } from '../state/ledger/shape.js';
import { readLedger } from '../state/ledger/store.js';
import type { Paths } from '../state/paths.js';
import type { Io } from '../system/events.js';
import { asFailure, Failure, usage } from '../system/failure.js';
import { clip, shortCommit } from '../system/text/text.js';
import { abortedAfter } from '../system/time/duration.js';
import type { Options } from './options.js';
import { failedPush, lastWanted } from './rejections.js';

/** Shorter ones could also stand for a commit that is yet to be made. */
const COMMIT = /^([0-9a-f]{7,64}|snapshot-[0-9a-f]{12})$/;

export function nothingRejected(message: string, hint: string): Failure {
  return new Failure('release', `${message} Nothing was rejected.`, { hint });
}

/** In full, if this machine knows it. With none named, the commit that came last, even if it did not compile. */
export function commitMeant(named: string | undefined, ledger: Ledger, paths: Paths): string {
  if (named === undefined) {
    const current = currentRelease(ledger);
    if (!current) throw nothingRejected('This machine has applied nothing yet.', 'To reject a commit, name it.');
    if (current.tried)
      throw nothingRejected('This machine is on code from a trial run.', 'To return to its usual code: papply run');
    const pushed = failedPush(ledger, paths);
    const earlier = pushed && rejectionOf(ledger, pushed);
    // Whoever was woken by the alarm may not know that yet, and would reject the good commit.
    if (earlier && earlier.by === AUTO_ROLLBACK) {
      const good = shortCommit(current.commit);
      throw nothingRejected(
        `This machine already rolled back from ${shortCommit(earlier.commit)} by itself.`,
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
  const known = [...ledger.applied, ...allReleases(paths), ...ledger.rejected, ...ledger.failedRefreshes].map(
    ({ commit }) => commit,
  );
  const carriers = [...ledger.rejected, ...ledger.failedRefreshes].flatMap((each) => each.carriers ?? []);
  return [...known, ...carriers].find((commit) => commit.startsWith(start)) ?? start;
}

export interface Target {
  change: BadChange;
  /** Why papply cannot tell whether the machine has the change. */
  doubt?: Failure;
}

/** What a rollback can find out about the branch. */
export interface BranchNews {
  /** The commit that it last gave this machine. */
  lastWanted(): string | undefined;
  /** Asks the server, since a cache has no history. With `briefly`, it gives up soon. */
  carriersAmong(commits: readonly string[], change: BadChange, branch: string, briefly: boolean): Promise<Finding[]>;
  signal: AbortSignal;
}

/** A rollback is urgent, so a server gets only this many seconds to improve on what the machine knows. */
const BRIEF_SECONDS = 5;

export function branchNews(options: Options<'paths' | 'source'>, io: Io): BranchNews {
  return {
    lastWanted: () => lastWanted(options.paths),
    async carriersAmong(commits, change, branch, briefly) {
      if (options.source.offline) throw new Failure('fetch', 'This machine is set to offline.');
      const asking = briefly ? { ...io, signal: abortedAfter(BRIEF_SECONDS, io.signal) } : io;
      return withSource(options, readLedger(options.paths), asking, async (source) => {
        const history = await source.history?.({ branch, found: 'tip' });
        return history ? carriersAmong(commits, [change], history) : [];
      });
    },
    signal: io.signal,
  };
}

async function releasesWith(
  change: BadChange,
  current: AppliedRelease,
  ledger: Ledger,
  news: BranchNews,
  briefly: boolean,
): Promise<string[]> {
  const commits = [...new Set(appliedFrom(ledger, current.url).map(({ commit }) => commit))];
  const findings = await news.carriersAmong(commits, change, current.branch, briefly);
  if (!findings.some(({ commit }) => commit === current.commit))
    throw new Failure('fetch', `${shortCommit(current.commit)} is not in the history of ${current.branch}.`);
  return findings.filter(({ carries }) => carries.length > 0).map(({ commit }) => commit);
}

/** A commit that a person names may lie under the one that the machine is on. Only then is the server needed. */
export async function targetOf(commit: string, isNamed: boolean, ledger: Ledger, news: BranchNews): Promise<Target> {
  const current = lastApplied(ledger);
  if (commit.startsWith('snapshot-') || current?.folder) return { change: { commit } };
  if (!current) return { change: { commit, base: null, namedOn: commit } };
  const own = changeOf(ledger, { ...current, commit });
  if (!isNamed) return { change: own };

  const releases = appliedFrom(ledger, current.url).filter((each) => isOn(current, each));
  const applied = releases.find((each) => each.commit === commit);
  const isWanted = news.lastWanted()?.startsWith(commit);
  const change = { commit, base: applied || isWanted ? own.base : null, namedOn: current.commit };
  // The order of its runs does not tell what lies on what: a pin or a forced push can bring an older commit later.
  if (commit === current.commit) return { change };
  try {
    return {
      change: { ...change, carriers: await releasesWith(change, current, ledger, news, Boolean(applied || isWanted)) },
    };
  } catch (error) {
    news.signal.throwIfAborted();
    if (!applied) return isWanted ? { change } : { change, doubt: asFailure(error, 'fetch') };
    // What the branch brought after it most likely lies on top of it.
    return {
      change: {
        ...change,
        carriers: releases.filter(({ serial }) => serial > applied.serial).map((each) => each.commit),
      },
    };
  }
}
