import { type LocalRepository, withRepository } from '../repo/repository.js';
import { chooseBranch } from '../source/branches.js';
import { type Release, reopenRelease } from '../source/git-release.js';
import { refsHere } from '../source/git-resolve.js';
import { type KeptRelease, readMemory } from '../state/memory.js';
import type { Io } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { orUndefined } from '../system/passed-over.js';
import type { Choice, ChooseOptions } from './choose/choose.js';

/** The branch that was wanted: as the remote said, or else as far as this machine can tell. */
async function wantedNames(
  repo: LocalRepository,
  { wish, target }: Choice,
  last: KeptRelease,
): Promise<Pick<Release, 'branch' | 'environment'> | undefined> {
  if (target) return target;
  const refs = await refsHere(repo);
  refs.branches.set(last.branch, last.commit);
  return orUndefined(() => chooseBranch(wish, refs, repo));
}

/**
 * The release that this machine last really applied, verified again, if it is of the wanted repository.
 * With `choice`, it must also be of the wanted branch, and takes the wanted environment.
 */
export async function lastRelease(options: ChooseOptions, io: Io, choice?: Choice): Promise<Release | undefined> {
  return withRepository(options, io, async (repo) => {
    const last = readMemory(options.paths).applied[0];
    if (last?.url !== repo.url) return undefined;
    const names = choice ? await wantedNames(repo, choice, last) : last;
    if (names?.branch !== last.branch) return undefined;
    return reopenRelease(repo, { ...last, environment: names.environment }, options).catch((error: unknown) => {
      if (choice) io.emit('warning', `The last release cannot stand in either. ${messageOf(error)}`);
      return undefined;
    });
  });
}
