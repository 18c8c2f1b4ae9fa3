import { looksLikeCommit } from '../code/git/refs.js';
import { withSource } from '../code/source/with-source.js';
import { runId } from '../contract/run-record.js';
import { ensureRunDir, ensureState } from '../state/directories.js';
import { lastApplied } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import type { PinTarget } from '../state/pin.js';
import type { Io } from '../system/events.js';
import { asFailure, EXIT, Failure } from '../system/failure.js';
import { didYouMean } from '../system/text/text.js';
import { exclusively } from './exclusively.js';
import type { PinOptions } from './pin.js';

/** A commit that is not on this machine has to be fetched to be found, which takes the lock. */
function fetchCommit(ref: string, options: PinOptions, io: Io): Promise<PinTarget> {
  const claim = { id: runId(), command: 'fetch', wait: 0 } as const;
  return exclusively(claim, options.paths, io, () =>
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
    throw new Failure('fetch', `${source.origin} has no branch or tag "${ref}".`, { hint, noFallback: true });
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
