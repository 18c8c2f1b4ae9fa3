// The commits that machines are on, checked out as a machine would.
import { join } from 'node:path';
import type { Options } from '../../agent/options.js';
import { withRepository } from '../../code/git/repository.js';
import { prepareRelease } from '../../code/source/git-release.js';
import type { Release } from '../../code/source/source.js';
import { ensureRunDir } from '../../state/directories.js';
import { pathsIn } from '../../state/paths.js';
import { withoutSteps } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { keyOf } from '../../system/hash.js';
import { clip, shortCommit } from '../../system/text/text.js';
import type { ListRemote } from '../git/node-list.js';
import { listBranches, read } from '../git/operator-git.js';
import type { Code } from './candidates.js';

/** It fetches each branch once, and checks each commit out once. */
export class CodeFetcher {
  #branches?: ReadonlyMap<string, string>;
  readonly #histories = new Map<string, string[]>();
  readonly #releases = new Map<string, Promise<Release>>();

  constructor(
    private readonly remote: ListRemote,
    private readonly options: Options<'source'>,
  ) {}

  /** Newest first. The commits inside a merged branch are left out, since a review sees only their sum. */
  async commitsOf(branch: string): Promise<string[]> {
    const { git } = this.remote;
    this.#branches ??= await listBranches(git);
    if (this.#branches.has(branch) && !this.#histories.has(branch)) {
      await read(git, 'fetch', '--progress', '--no-tags', 'origin', `+refs/heads/${branch}:refs/code/${keyOf(branch)}`);
      this.#histories.set(
        branch,
        (await read(git, 'rev-list', '--first-parent', `refs/code/${keyOf(branch)}`)).split('\n'),
      );
    }
    return this.#histories.get(branch) ?? [];
  }

  /** It refuses a commit that is not on its branch, since a machine can name any. */
  checkOut(code: Code): Promise<Release> {
    const release = this.#releases.get(keyOf(code)) ?? this.#checkOut(code);
    this.#releases.set(keyOf(code), release);
    return release;
  }

  async #checkOut(code: Code): Promise<Release> {
    const { branch, commit } = code;
    const { git, options, io } = this.remote;
    if (!(await this.commitsOf(branch)).includes(commit)) {
      const message = `It is on ${shortCommit(commit)}, which is no commit of the branch ${clip(branch, 100)}.`;
      throw new Failure('release', message, { hint: 'Its exports follow once it has applied a commit of its branch.' });
    }
    const stateDir = join(git.gitDir, '../code');
    const paths = pathsIn({ stateDir, runDir: join(stateDir, 'run') });
    ensureRunDir(paths);
    const { allowedSigners, gpgKeyring } = options;
    // The address is only for modules and submodules that name theirs by it.
    const settings = { ...this.options.source, allowedSigners, gpgKeyring, paths, repo: git.address, offline: false };
    return withRepository(settings, withoutSteps(io), (repo) =>
      prepareRelease({ ...repo, mirror: git.gitDir }, { ...code, found: 'here' }, settings, false),
    );
  }
}
