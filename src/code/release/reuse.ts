import { existsSync, lstatSync, mkdirSync, readFileSync, type Stats, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ignore, orUndefined } from '../../system/best-effort.js';
import { asFailure } from '../../system/failure.js';
import { everythingIn, readIfExists, remove } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { exec } from '../../system/process/process.js';
import { commitIn } from '../git/git-dir.js';
import type { Repository } from '../git/repository.js';
import { withLogins } from './logins.js';
import { anyModuleMoved, isOnlyData } from './puppetfile.js';
import { type InstallJob, installerKey, r10kSettingsKey } from './r10k.js';
import { type ModuleCopy, type ReleaseInfo, releaseDir } from './store.js';

/** Stands for the Puppetfile, r10k and its settings. Undefined if the Puppetfile could read anything else. */
export function installKey(dir: string): string | undefined {
  const puppetfile = readFileSync(join(dir, 'Puppetfile'));
  return isOnlyData(puppetfile.toString()) ? keyOf(puppetfile.toString('base64'), installerKey()) : undefined;
}

const entryAt = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });

/** Whether the path to `folder` has no symlink or file in it. */
function hasOnlyFolders(root: string, folder: string): boolean {
  if (folder === '.') return true;
  return hasOnlyFolders(root, dirname(folder)) && (entryAt(join(root, folder))?.isDirectory() ?? true);
}

/** Looks at what the check of a release leaves out: git's own folder, and Python's caches. */
function isAsInstalled(dir: string, { git }: ModuleCopy): boolean {
  const folders = [dir];
  for (const [path, stats] of everythingIn(dir)) if (stats.isDirectory()) folders.push(join(dir, path));
  if (folders.some((folder) => existsSync(join(folder, '__pycache__')))) return false;
  return readIfExists(join(dir, '.git/HEAD'))?.trim() === git?.commit;
}

function canCopy(copy: ModuleCopy, from: string, to: string): boolean {
  const { folder } = copy;
  const isFree = hasOnlyFolders(to, folder) && !entryAt(join(to, folder));
  return isFree && hasOnlyFolders(from, folder) && isAsInstalled(join(from, folder), copy);
}

/** r10k takes a tag from its cache, where a fetch for another branch's Puppetfile may have moved it. */
async function cacheAgrees({ git }: ModuleCopy, { paths }: Repository): Promise<boolean> {
  return !git || (await commitIn(join(paths.r10kCache, git.cache), git.ref)) === git.commit;
}

async function copyModule({ folder, git }: ModuleCopy, from: string, to: string, repo: Repository): Promise<void> {
  mkdirSync(dirname(join(to, folder)), { recursive: true });
  // The times are those that r10k would leave: a checkout's are new, and a Forge module keeps its own.
  const args = [git ? '-RP' : '-RPp', '--', join(from, folder), join(to, folder)];
  const { ok, stderr } = await exec('cp', args, { signal: repo.io.signal });
  if (!ok) throw new Error(`Could not copy ${folder} from the last release: ${stderr}`);
  // The copy borrows its objects from that cache, which would be dropped if it seemed unused.
  if (git) utimesSync(join(repo.paths.r10kCache, git.cache), new Date(), new Date());
}

/** Copies the modules of the intact release `last`, if r10k would surely install the same. Says whether it did. */
export async function reuseModules(repo: Repository, job: InstallJob, last: ReleaseInfo): Promise<boolean> {
  const { reusable, modules, tiedToBranch, branch } = last;
  if (!reusable || reusable.key !== installKey(job.dir) || (tiedToBranch && branch !== job.branch)) return false;
  const { copies } = reusable;
  const from = releaseDir(repo.paths, last.id);
  if (!copies.every((copy) => orUndefined(() => canCopy(copy, from, job.root)))) return false;
  if ((await Promise.all(copies.map((copy) => cacheAgrees(copy, repo)))).includes(false)) return false;
  // If a server cannot be asked, it is for r10k to say whether that matters.
  if (await anyModuleMoved(withLogins(modules, job.dir), repo).catch((error: unknown) => ignore(error) ?? true))
    return false;
  repo.io.emit('step', "Copying the Puppetfile's modules from the last release");
  try {
    for (const copy of copies) await copyModule(copy, from, job.root, repo);
    return true;
  } catch (error) {
    repo.io.signal.throwIfAborted();
    ignore(error);
    // r10k would take a part of a copy for a module that the repository holds.
    for (const { folder } of copies) remove(join(job.root, folder));
    return false;
  }
}

/** Whether r10k could now install other modules than a release has. */
export async function isOutdated(
  { id, modules, r10kSettings }: ReleaseInfo,
  repo: Repository,
  subdir = '',
): Promise<boolean> {
  if (modules.length > 0 && r10kSettings && r10kSettings !== r10kSettingsKey()) return true;
  const dir = join(releaseDir(repo.paths, id), subdir);
  return anyModuleMoved(withLogins(modules, dir), repo).catch((error: unknown) => {
    // A release that 1.0.0 stored also lists the tags that `:ref` names, so only r10k can tell whether that server is needed.
    if (!r10kSettings && !repo.io.signal.aborted) return ignore(error) ?? true;
    throw asFailure(error, 'release').with({ stage: 'release' });
  });
}
