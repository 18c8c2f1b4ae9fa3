import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ReleaseRef } from '../../state/ledger/shape.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { during, Failure } from '../../system/failure.js';
import { keyOf } from '../../system/hash.js';
import { allInOrder } from '../../system/settle.js';
import { clip, shortCommit, someOf } from '../../system/text/text.js';
import { refOfTag } from '../git/cache-refs.js';
import { nameCommit } from '../git/checkout.js';
import { query } from '../git/git.js';
import { commitIn } from '../git/git-dir.js';
import { refusePointers } from '../git/lfs.js';
import { withRepair } from '../git/mirror.js';
import { looksLikeCommit } from '../git/refs.js';
import type { Repository } from '../git/repository.js';
import { type SignedObject, signaturesRequired, verifySignature } from '../git/signature.js';
import { completeCheckout } from '../git/submodules.js';
import { needsInstall } from '../release/puppetfile.js';
import { type InstallJob, installModules, r10kSettingsKey } from '../release/r10k.js';
import { installKey, isOutdated, reuseModules } from '../release/reuse.js';
import { checkOutRelease, findSpare, listAgain, type Spare } from '../release/spare.js';
import { createRelease, intactDir, isIntact, type ReleaseInfo, releaseDir, releasesOf } from '../release/store.js';
import { ensureFetched, resolveOnRemote } from './git-resolve.js';
import { type Release, type ReleaseOptions, type Revision, recipeOf } from './source.js';

/** A repository on this machine that has the commit: the cache, or else a release's own .git. */
export async function gitDirWith(repo: Repository, commit: string): Promise<string> {
  const kept = releasesOf(repo).find((info) => info.commit === commit);
  return !kept || (await commitIn(repo.mirror, commit)) ? repo.mirror : join(releaseDir(repo.paths, kept.id), '.git');
}

async function verify(repo: Repository, target: Revision, options: ReleaseOptions): Promise<void> {
  if (!signaturesRequired(options)) return;
  const objects: SignedObject[] = [
    { gitDir: await gitDirWith(repo, target.commit), kind: 'commit', name: target.commit },
  ];
  // A tag that has since moved vouches for another commit, so it counts as it was.
  const ref = target.tag && (await refOfTag(repo.mirror, target.tag, target.commit));
  if (target.tag && ref) objects.push({ gitDir: repo.mirror, kind: 'tag', name: target.tag, ref });
  await during('verify', () => verifySignature(objects, options, repo.io));
}

/** The release whose modules a new one of `branch` starts from. */
function previousRelease(repo: Repository, branch: string): (ReleaseInfo & InstallJob['previous']) | undefined {
  const candidates = releasesOf(repo).filter(({ modules }) => modules.length > 0);
  const last = repo.remembered.branches.get(branch);
  const own = candidates.find((each) => (last ? each.commit === last : each.branch === branch));
  const info = own ?? candidates[0];
  return info && { ...info, root: intactDir(repo.paths, info, repo.io.emit), sameBranch: own !== undefined };
}

/** Gives a fresh checkout the modules of its Puppetfile. Undefined if it needs none. */
async function addModules(
  repo: Repository,
  root: string,
  branch: string,
  options: ReleaseOptions,
): Promise<Pick<ReleaseInfo, 'modules' | 'tiedToBranch' | 'reusable'> | undefined> {
  const dir = join(root, options.subdir ?? '');
  if (!needsInstall(dir, options.puppetfile)) return undefined;
  const last = previousRelease(repo, branch);
  const job = { root, dir, branch, previous: last };
  const isAlike = last?.root && last.sameBranch && last.recipe === recipeOf(options);
  if (isAlike && (await reuseModules(repo, job, last))) return last;
  const key = installKey(dir);
  const { copies, ...installed } = await installModules(repo, job);
  return { ...installed, reusable: key && copies ? { key, copies } : undefined };
}

function build(repo: Repository, target: Revision, options: ReleaseOptions, spare?: Spare): Promise<ReleaseInfo> {
  const { url, paths, io } = repo;
  const { commit, branch } = target;
  return createRelease(paths, io.emit, async (dir) => {
    const job = { source: await gitDirWith(repo, commit), commit, dir };
    const listed = await checkOutRelease(job, spare ?? (await findSpare(paths)), repo);
    const releases = new Set([commit, ...releasesOf(repo).map((info) => info.commit)]);
    const caches = { dir: paths.mirrors, release: commit, releases };
    const { used, changed } = await completeCheckout(dir, repo, caches);
    const mirrors = [basename(repo.mirror), ...used];
    // After the submodules, since one may hold modules, or be the folder that they go in.
    const added = await addModules(repo, dir, branch, options);
    const { modules = [], tiedToBranch = false, reusable } = added ?? {};
    const entries = listed && !changed && !added ? listed : listAgain(dir, listed);
    // A file that is known came from an earlier release, which had no pointer.
    refusePointers(entries.filter(({ blob }) => !blob));
    const about = (await query(join(dir, '.git'), ['log', '-1', '--format=%s%x00%an'])) ?? '';
    const [subject = '', author] = about.split('\0').map((text) => clip(text, 200));
    const recipe = recipeOf(options);
    const r10kSettings = r10kSettingsKey();
    const installed = modules.length > 0 ? [...modules, r10kSettings] : [];
    const id = `${commit.slice(0, 12)}-${keyOf(url, commit, recipe, tiedToBranch && branch, installed)}`;
    const contents = { modules, r10kSettings, reusable, mirrors, entries };
    return { id, url, commit, subject, author, branch, tiedToBranch, recipe, ...contents };
  });
}

function withoutNetwork(repo: Repository, { commit }: Revision): Repository {
  const message = `Commit ${shortCommit(commit)} needs modules, submodules or large files that are not on this machine.`;
  const refuse = (): Promise<never> =>
    Promise.reject(new Failure('release', message, { hint: 'Run once while the git server is reachable.' }));
  return { ...repo, connect: refuse, list: refuse };
}

/** Otherwise nothing would show why the same commit now does something else. */
function noteMovedModules(before: ReleaseInfo, after: ReleaseInfo, io: Io): void {
  const short = (version: string): string => (looksLikeCommit(version) ? shortCommit(version) : version);
  for (const { name, version } of after.modules) {
    const old = before.modules.find((each) => each.name === name)?.version ?? version;
    if (old !== version) io.emit('notice', `The module ${name} has moved from ${short(old)} to ${short(version)}.`);
  }
}

async function reuseOrBuild(
  repo: Repository,
  target: Revision,
  options: ReleaseOptions,
  refresh: boolean,
  spare?: Spare,
): Promise<ReleaseInfo> {
  const fitting = releasesOf(repo).filter(
    (info) =>
      info.commit === target.commit &&
      info.recipe === recipeOf(options) &&
      (!info.tiedToBranch || info.branch === target.branch),
  );
  const existing = fitting.find(({ id }) => id === target.pinnedRelease) ?? fitting[0];
  if (existing && isIntact(repo.paths, existing, repo.io.emit)) {
    if (!refresh || !(await isOutdated(existing, repo, options.subdir))) return existing;
  } else if (existing && existsSync(releaseDir(repo.paths, existing.id))) {
    const dir = releaseDir(repo.paths, existing.id);
    repo.io.emit('warning', `${dir} was edited by hand, so it is checked out again. To change it, commit and push.`);
  }
  const built = await build(repo, target, options, spare);
  if (existing) noteMovedModules(existing, built, repo.io);
  return built;
}

async function finish(
  repo: Repository,
  target: Revision,
  info: ReleaseInfo,
  options: ReleaseOptions,
): Promise<Release> {
  const loose = info.modules.filter(({ exact }) => !exact).map(({ name }) => name);
  if (signaturesRequired(options) && loose.length > 0) {
    const message = `The signature does not cover these Puppetfile modules, which name no commit: ${someOf(loose)}.`;
    repo.io.emit('warning', message);
  }
  const dir = releaseDir(repo.paths, info.id);
  // A release must still apply from a full disk. A config_version script that misses a name fails by itself.
  await nameCommit(dir, target, repo.io).catch(ignore);
  const { branch, environment, commit, tag, tip } = target;
  const { id, subject, author, modules } = info;
  const unpinned = modules.filter(({ follows, unversioned }) => follows || unversioned);
  const unpinnedModules = Object.fromEntries(unpinned.map(({ name, version }) => [name, version]));
  return { branch, environment, commit, tag, tip, id, url: repo.url, dir, subject, author, unpinnedModules };
}

/** Fetches, verifies and checks out a target. `refresh` also looks for modules that have moved on their branches. */
export function prepareRelease(
  online: Repository,
  located: Revision,
  options: ReleaseOptions,
  refresh: boolean,
): Promise<Release> {
  const repo = options.offline ? withoutNetwork(online, located) : online;
  const prepare = async (): Promise<Release> => {
    const isNew = !releasesOf(repo).some(({ commit }) => commit === located.commit);
    const fetching = during('fetch', () => ensureFetched(repo, located));
    // The spare is checked while the server is being waited for.
    const [target, spare] = await allInOrder([fetching, isNew ? findSpare(repo.paths) : undefined]);
    await verify(repo, target, options).catch(async (error: unknown) => {
      // The signature of a pinned commit may be on a tag that the cache has lost.
      if (target.found !== 'here' || !target.tag) throw error;
      await resolveOnRemote(repo, { ...target, ref: target.tag }).catch(ignore);
      await verify(repo, target, options);
    });
    const mayAsk = refresh && target.found !== 'here';
    const info = await during('release', () => reuseOrBuild(repo, target, options, mayAsk, spare));
    return finish(repo, target, info, options);
  };
  const canFetchAgain = async (): Promise<boolean> => Boolean(await repo.list('branches').catch(ignore));
  return withRepair(repo.mirror, repo.io, prepare, canFetchAgain);
}

/** A release that was made before, verified again, and checked out again if it was edited. It uses no network. */
export async function reopenRelease(repo: Repository, kept: ReleaseRef, options: ReleaseOptions): Promise<Release> {
  const target: Revision = { ...kept, found: 'here' };
  await verify(repo, target, options);
  const info = releasesOf(repo).find(({ id }) => id === kept.id);
  if (info && isIntact(repo.paths, info, repo.io.emit)) return finish(repo, target, info, options);
  return finish(repo, target, await build(withoutNetwork(repo, target), target, options), options);
}
