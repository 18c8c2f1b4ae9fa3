import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Options } from '../../../agent/options.js';
import { withRepository } from '../../../code/git/repository.js';
import { exportCommit, queryUserGit } from '../../../code/git/user-git.js';
import { needsInstall } from '../../../code/release/puppetfile.js';
import { installModules } from '../../../code/release/r10k.js';
import { copyFiles, type FolderListing, listFolder } from '../../../code/source/folder-files.js';
import { ensureRunDir } from '../../../state/directories.js';
import { pathsIn } from '../../../state/paths.js';
import type { Io } from '../../../system/events.js';
import { asFailure } from '../../../system/failure.js';
import { readIfExists } from '../../../system/files/files.js';
import type { Revisions, Side } from './revisions.js';

/** One side on disk, with its modules. */
export interface Tree extends Side {
  dir: string;
  /** The user's checkout, which it was taken from. */
  checkout: string;
}

export type Pair<T> = Record<'base' | 'head', T>;

type TreeOptions = Options<'source' | 'layout'>;

/**
 * The modules that git ignores are no part of a push. They serve for both sides if all three Puppetfiles agree, which
 * needs neither r10k nor the network. Otherwise they could be those of either side, or of neither.
 */
function copyInstalledModules(
  listing: FolderListing,
  trees: readonly Tree[],
  { source, layout }: TreeOptions,
  io: Io,
): void {
  const puppetfile = (dir: string): string | undefined => readIfExists(join(dir, layout.subdir ?? '', 'Puppetfile'));
  const agree = trees.every(({ dir }) => puppetfile(dir) === puppetfile(listing.root));
  if (listing.ignoredModules.length === 0 || !(agree || source.puppetfile === 'never')) return;
  io.emit('notice', 'Both sides use the modules that are installed in the working copy.');
  for (const { dir } of trees) {
    const missing = listing.ignoredModules.filter((file) => !existsSync(join(dir, file)));
    copyFiles(listing.root, missing, dir);
  }
}

/** What :control_branch stands for. */
async function branchOf({ name, workingCopy, checkout }: Tree, io: Io): Promise<string> {
  if (!workingCopy) return name.replace(/^origin\//, '');
  const inCi = process.env.GITHUB_HEAD_REF || process.env.CI_COMMIT_REF_NAME;
  return (await queryUserGit(checkout, ['symbolic-ref', '--quiet', '--short', 'HEAD'], io)) ?? inCi ?? 'HEAD';
}

/** Installs the Puppetfile's modules in each tree that lacks them. */
export async function installMissing(
  top: string,
  trees: readonly Tree[],
  scratch: string,
  { source, layout }: TreeOptions,
  io: Io,
): Promise<void> {
  const environmentOf = ({ dir }: Tree): string => join(dir, layout.subdir ?? '');
  const lacking = trees.filter((tree) => needsInstall(environmentOf(tree), source.puppetfile));
  if (lacking.length === 0) return;
  const paths = pathsIn({ stateDir: scratch, runDir: join(scratch, 'run') });
  ensureRunDir(paths);
  await withRepository({ ...source, repo: source.repo ?? top, paths }, io, async (repo) => {
    let previous: Parameters<typeof installModules>[1]['previous'];
    for (const tree of lacking) {
      const job = { root: tree.dir, dir: environmentOf(tree), branch: await branchOf(tree, io), previous };
      const { modules } = await installModules(repo, job).catch((error: unknown) => {
        const failure = asFailure(error, 'release');
        // BASE comes first, so what fails only in HEAD comes with the change.
        const kind = tree === trees.at(-1) && failure.kind === 'other' ? 'bad-code' : failure.kind;
        throw failure.with({ message: `In ${tree.name}: ${failure.message}`, kind });
      });
      previous = { root: tree.dir, modules, sameBranch: true };
    }
  });
}

/** Writes both sides into `scratch`. */
export async function prepareTrees(
  { top, base, head }: Revisions,
  scratch: string,
  options: TreeOptions,
  io: Io,
): Promise<Pair<Tree>> {
  io.emit('step', 'Checking out both sides');
  const trees = {
    base: { ...base, checkout: top, dir: join(scratch, 'base/code') },
    head: { ...head, checkout: top, dir: join(scratch, 'head/code') },
  };
  const both = Object.values(trees);
  const listing = await listFolder(top, { ...options.layout, leaveOut: [scratch] }, io);
  for (const { workingCopy, commit, dir } of both) {
    if (workingCopy) copyFiles(listing.root, listing.files, dir);
    else await exportCommit(top, commit, dir, io);
  }
  copyInstalledModules(listing, both, options, io);
  await installMissing(top, both, scratch, options, io);
  return trees;
}
