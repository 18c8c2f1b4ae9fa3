import { looksLikeCommit } from '../code/git/refs.js';
import { isFromRepository } from '../code/git/repository.js';
import { allReleases } from '../code/release/store.js';
import { badRequest } from '../code/source/branches.js';
import { withSource } from '../code/source/with-source.js';
import { type HoldLength, rejectionOf } from '../contract/hold.js';
import { runId } from '../contract/run-record.js';
import { ensureRunDir, ensureState } from '../state/directories.js';
import { currentRelease, lastApplied, lastGoodRelease } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import type { Paths } from '../state/paths.js';
import { type PinTarget, writePin } from '../state/pin.js';
import type { Emit, Io } from '../system/events.js';
import { asFailure, EXIT, Failure, usage } from '../system/failure.js';
import { didYouMean, shortCommit } from '../system/text/text.js';
import { withMachineLock } from './lock.js';
import type { Options } from './options.js';
import { failedPush } from './rejections.js';

export type PinOptions = Options<'paths' | 'source' | 'request'>;

/** The options without a folder that is only being tried. A machine that follows a folder cannot be pinned. */
export function forPinning(options: PinOptions): PinOptions {
  const { repo, usualDir } = options.source;
  const folder = repo ? undefined : (usualDir ?? lastApplied(readLedger(options.paths))?.folder?.path);
  if (!folder) return { ...options, source: { ...options.source, dir: undefined, tried: false } };
  throw usage(
    `This machine applies the folder ${folder}, which has no branches or commits to pin it to.`,
    'To keep it as it is, run "papply disable".',
  );
}

/** What a rollback pins the machine to. */
export function previousTarget({ paths, source }: PinOptions): PinTarget {
  const ledger = readLedger(paths);
  const previous = failedPush(ledger, paths) ? lastApplied(ledger) : lastGoodRelease(ledger);
  if (previous && isFromRepository(previous, source)) {
    return { ref: previous.commit, kind: 'commit', commit: previous.commit, branch: previous.branch };
  }
  const current = lastApplied(ledger);
  const before = current ? ` of ${current.branch} that was good before ${shortCommit(current.commit)}` : '';
  throw new Failure('release', `This machine has no earlier commit${before}. Nothing was pinned.`, {
    hint: 'Choose one from "papply history", and run: papply pin COMMIT',
  });
}

function currentTarget({ paths, source }: PinOptions, emit: Emit): PinTarget {
  const ledger = readLedger(paths);
  const current = lastApplied(ledger);
  if (!current || !isFromRepository(current, source)) {
    const what = current ? 'is not on any commit of its repository' : 'has applied no commit yet';
    throw new Failure('release', `This machine ${what}. Nothing was pinned.`, {
      hint: 'Name one with "papply pin REF", or stop runs with "papply disable".',
    });
  }
  const { commit, branch, good } = current;
  if (currentRelease(ledger)?.tried)
    emit('warning', `The trial code is not pinned. The next run applies ${shortCommit(commit)}.`);
  if (rejectionOf(ledger, commit))
    emit('warning', `${shortCommit(commit)} is rejected, and the pin keeps the machine on it anyway.`);
  if (!good) emit('warning', `The last regular run of ${shortCommit(commit)} failed, or it has had none.`);
  return { ref: commit, kind: 'commit', commit, branch };
}

/** Pins the machine to the commit that it is on. That takes the lock, since a run in progress may yet move it. */
export function pinCurrent(
  term: HoldLength,
  options: PinOptions & Options<'policy'>,
  io: Io,
): Promise<ReturnType<typeof writePin>> {
  const claim = { id: runId(), command: 'pin', wait: options.policy.wait } as const;
  return withMachineLock(claim, options.paths, io, async () =>
    writePin(options.paths, currentTarget(options, io.emit), term),
  );
}

/** The subject of a commit that this machine has a release of. */
export function subjectOf(commit: string | undefined, paths: Paths): string | null {
  return allReleases(paths).find((release) => release.commit === commit)?.subject ?? null;
}

/** A commit that is not on this machine has to be fetched to be found, which takes the lock. */
function fetchCommit(ref: string, options: PinOptions, io: Io): Promise<PinTarget> {
  const claim = { id: runId(), command: 'fetch', wait: 0 } as const;
  return withMachineLock(claim, options.paths, io, () =>
    withSource(options, readLedger(options.paths), io, async (source) => {
      const { head, branches } = await source.list();
      const branch = [options.request.configured?.branch, head, ...branches.keys()].find(
        (name) => name && branches.has(name),
      );
      return { ref, kind: 'commit', commit: (await source.resolve({ branch, ref, from: 'pin' })).commit };
    }),
  );
}

async function lookUp(ref: string, options: PinOptions, io: Io): Promise<PinTarget> {
  ensureState(options.paths);
  ensureRunDir(options.paths);
  const known = await withSource(options, readLedger(options.paths), io, async (source) => {
    const identity = await source.identify(ref);
    if (identity || looksLikeCommit(ref)) return identity;
    const { branches, tags } = await source.list();
    const hint = didYouMean(ref, [...branches.keys(), ...tags.keys()]) ?? 'Push it first.';
    throw badRequest(`${source.origin} has no branch or tag "${ref}".`, hint, 'no-such-code');
  });
  return known ? { ref, ...known } : fetchCommit(ref, options, io);
}

async function lookUpHere(ref: string, { paths, source }: PinOptions, io: Io): Promise<PinTarget> {
  const ledger = readLedger(paths);
  const repo = source.repo ?? lastApplied(ledger)?.url;
  if (!repo) return { ref };
  const here = { paths, source: { ...source, repo, offline: true } };
  return { ref, ...(await withSource(here, ledger, io, (offline) => offline.identify(ref))) };
}

/** Settles whether a name is a branch, a tag or a commit. One that the server does not have would fail every run. */
export async function namedTarget(ref: string, options: PinOptions, io: Io): Promise<PinTarget> {
  if (!options.source.repo || options.source.offline) return lookUpHere(ref, options, io);
  return lookUp(ref, options, io).catch((error: unknown) => {
    io.signal.throwIfAborted();
    const failure = asFailure(error, 'fetch');
    if (failure.noFallback && failure.exitCode !== EXIT.notNow)
      throw failure.with({ message: `${failure.message} Nothing was pinned.` });
    io.emit('warning', `Could not check that "${ref}" exists. ${failure.message}`);
    return lookUpHere(ref, options, io);
  });
}
