// The commits that machines are on, checked out as a machine would.
import { join } from 'node:path';
import type { Options } from '../../agent/options.js';
import { withRepository } from '../../code/git/repository.js';
import { prepareRelease } from '../../code/source/git-release.js';
import type { Release } from '../../code/source/source.js';
import { ensureRunDir } from '../../state/directories.js';
import { pathsIn } from '../../state/paths.js';
import { Failure } from '../../system/failure.js';
import { keyOf } from '../../system/hash.js';
import { clip, shortCommit } from '../../system/text/text.js';
import type { ListRemote } from '../git/node-list.js';
import { listBranches, read } from '../git/operator-git.js';
import type { Code } from './candidates.js';

/** Returns a function that checks a commit out. It refuses one that is not on its branch: a machine can name any. */
export function codeFetcher(remote: ListRemote, { source }: Options<'source'>): (code: Code) => Promise<Release> {
  const { git, options } = remote;
  const io = {
    ...remote.io,
    emit: (kind, text) => remote.io.emit(kind === 'step' ? 'debug' : kind, text),
  } satisfies ListRemote['io'];
  const stateDir = join(git.gitDir, '../code');
  const paths = pathsIn({ stateDir, runDir: join(stateDir, 'run') });
  const { allowedSigners, gpgKeyring } = options;
  // The address is only for modules and submodules that name theirs by it.
  const settings = { ...source, allowedSigners, gpgKeyring, paths, repo: git.address, offline: false };
  let branches: ReadonlyMap<string, string> | undefined;

  return async (code) => {
    const { branch, commit } = code;
    branches ??= await listBranches(git);
    const ref = `refs/code/${keyOf(branch)}`;
    if (branches.has(branch))
      await read(git, 'fetch', '--progress', '--no-tags', 'origin', `+refs/heads/${branch}:${ref}`);
    if (!branches.has(branch) || !(await git.history.find(commit)) || !(await git.history.contains(ref, commit))) {
      throw new Failure(
        'release',
        `It is on ${shortCommit(commit)}, which is no commit of the branch ${clip(branch, 100)}.`,
        {
          hint: 'Its exports follow once it has applied a commit of its branch.',
        },
      );
    }
    ensureRunDir(paths);
    return withRepository(settings, io, (repo) =>
      prepareRelease({ ...repo, mirror: git.gitDir }, { ...code, found: 'here' }, settings, false),
    );
  };
}
