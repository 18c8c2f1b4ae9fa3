import { looksLikeCommit } from '../repo/refs.js';
import { type RepositoryOptions, withRepository } from '../repo/repository.js';
import { ensureRunDir, ensureState } from '../state/directories.js';
import { readMemory } from '../state/memory.js';
import type { Paths } from '../state/paths.js';
import type { Io } from '../system/events.js';
import { asFailure, Failure } from '../system/failure.js';
import { didYouMean } from '../system/text.js';

/** The commit that was applied before the current one. */
export function previousCommit(paths: Paths): string {
  const { applied, unfinished } = readMemory(paths);
  const current = unfinished ?? applied[0]?.commit;
  const previous = applied.find(({ commit, url }) => commit !== current && url === applied[0]?.url);
  if (previous) return previous.commit;
  throw new Failure('release', 'This machine has applied no earlier commit to go back to.', {
    hint: 'Name one instead: papply pin COMMIT',
  });
}

/** Refuses a name that the remote does not have, which would fail every run. If it cannot be asked, that is a warning. */
export async function checkPinTarget(
  ref: string,
  options: RepositoryOptions & { offline: boolean },
  io: Io,
): Promise<void> {
  if (!options.repo || options.offline || looksLikeCommit(ref)) return;
  ensureState(options.paths);
  ensureRunDir(options.paths);
  await withRepository(options, io, async (repo) => {
    const refs = await repo.list('all').catch((error: unknown) => {
      io.signal.throwIfAborted();
      io.emit('warning', `Could not check that "${ref}" exists. ${asFailure(error, 'fetch').message}`);
    });
    const names = refs ? [...refs.branches.keys(), ...refs.tags.keys()] : [ref];
    if (names.includes(ref)) return;
    const hint = didYouMean(ref, names) ?? 'Push it first.';
    throw new Failure('fetch', `${repo.url} has no branch or tag "${ref}". Nothing was pinned.`, { hint });
  });
}
