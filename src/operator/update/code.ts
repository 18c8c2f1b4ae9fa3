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
import { remembering } from '../../system/remembering.js';
import { clip, shortCommit } from '../../system/text/text.js';
import type { ListRemote } from '../git/node-list.js';
import { listBranches, read } from '../git/operator-git.js';
import type { Code } from './candidates.js';

const fetchedRef = (branch: string): string => `refs/code/${keyOf(branch)}`;

/** It fetches each branch once, and checks each commit out once. */
export class CodeFetcher {
  #branches?: ReadonlyMap<string, string>;
  readonly #histories = new Map<string, string[]>();
  readonly #releaseOf = remembering((code: Code) => this.#checkOut(code), keyOf);

  constructor(
    private readonly remote: ListRemote,
    private readonly options: Options<'source'>,
  ) {}

  /** Newest first. The commits inside a merged branch are left out, since a review sees only their sum. */
  async commitsOf(branch: string): Promise<string[]> {
    const { git } = this.remote;
    this.#branches ??= await listBranches(git);
    if (this.#branches.has(branch) && !this.#histories.has(branch)) {
      await read(git, 'fetch', '--progress', '--no-tags', 'origin', `+refs/heads/${branch}:${fetchedRef(branch)}`);
      this.#histories.set(branch, (await read(git, 'rev-list', '--first-parent', fetchedRef(branch))).split('\n'));
    }
    return this.#histories.get(branch) ?? [];
  }

  /**
   * The last commit of a merged branch counts too, if it began on this one and the merge took its files as they were. A
   * promotion leaves a hotfix so, while machines are still on it.
   */
  async #isOn(branch: string, commit: string): Promise<boolean> {
    if ((await this.commitsOf(branch)).includes(commit)) return true;
    if (!this.#histories.has(branch)) return false;
    const { git } = this.remote;
    const merges = await read(git, 'log', '--first-parent', '--merges', '--format=%H %P', fetchedRef(branch));
    const [merge = '', before] =
      merges
        .split('\n')
        .map((line) => line.split(' '))
        .findLast((parents) => parents.includes(commit)) ?? [];
    const starts = before ? (await git.run('merge-base', '--all', before, commit)).stdout.match(/\w+/g) : null;
    if (!starts || starts.includes(commit)) return false;
    const changedSince = async (other: string): Promise<string[]> =>
      (await read(git, 'diff-tree', '-r', '-z', '--name-only', other, commit)).match(/[^\0]+/g) ?? [];
    const notTaken = new Set(await changedSince(merge));
    for (const start of starts)
      if (!(await this.#isOn(branch, start)) || (await changedSince(start)).some((path) => notTaken.has(path)))
        return false;
    return true;
  }

  /** It refuses a commit that is not on its branch, since a machine can name any. */
  checkOut({ branch, environment, commit }: Code): Promise<Release> {
    return this.#releaseOf({ branch, environment, commit });
  }

  async #checkOut(code: Code): Promise<Release> {
    const { branch, commit } = code;
    const { git, options, io } = this.remote;
    if (!(await this.#isOn(branch, commit))) {
      const message = `It is on ${shortCommit(commit)}, which is not a commit of the branch ${clip(branch, 100)}.`;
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
