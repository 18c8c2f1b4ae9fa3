import type { History } from '../../rules/bad-change.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import { Failure } from '../../system/failure.js';
import { didYouMean } from '../../system/text/text.js';
import { alignRefs, type CacheRef, keptRef, listCache } from '../git/cache-refs.js';
import { tryGit } from '../git/git.js';
import { commitIn, formatOfCommit, isShallow, type ObjectFormat } from '../git/git-dir.js';
import { historyIn } from '../git/history.js';
import { cachedRefs, type FetchDepth, fetchInto, rememberHead, withRepair } from '../git/mirror.js';
import { branchRefspec, fitsInCache, looksLikeCommit, type Refs } from '../git/refs.js';
import { repackIfNeeded } from '../git/repack.js';
import type { Repository } from '../git/repository.js';
import { releasesOf } from '../release/store.js';
import { badRequest, chooseBranch, refuseOverlong } from './branches.js';
import type { Request, Revision } from './source.js';

const refspec = (name: string): string => `+refs/${name}:refs/${name}`;
const isFullId = (commit: string): boolean => commit.length >= 40;
const formatOf = ({ branches }: Refs): ObjectFormat => formatOfCommit(branches.values().next().value);

/** What is on this machine. The ledger and the releases count too, since they outlive the cache. */
export async function localRefs(repo: Repository): Promise<Refs> {
  const refs = await cachedRefs(repo.mirror);
  const built = releasesOf(repo).map(({ branch, commit }) => [branch, commit] as const);
  for (const [branch, commit] of [...repo.remembered.branches, ...built]) {
    if (!refs.branches.has(branch)) refs.branches.set(branch, commit);
  }
  return { ...refs, head: refs.head ?? repo.remembered.head };
}

export async function localCommit(repo: Repository, ref: string): Promise<string | undefined> {
  if (!looksLikeCommit(ref)) return undefined;
  const cached = await commitIn(repo.mirror, ref);
  // A branch or tag with a name like a commit's must not stand in for it.
  const candidates = [cached, ...releasesOf(repo).map(({ commit }) => commit)];
  const [commit, other] = new Set(candidates.filter((each) => each?.startsWith(ref.toLowerCase())));
  if (!other) return commit;
  throw badRequest(`"${ref}" could be the commit ${commit} or ${other}.`, 'Give more digits of the commit.');
}

/** A short name that fits one commit of a shallow cache may fit an older one too. That of a release always means it. */
function needsHistory(repo: Repository, ref: string): boolean {
  if (isFullId(ref) || !isShallow(repo.mirror)) return false;
  return !releasesOf(repo).some(({ commit }) => commit.startsWith(ref.toLowerCase()));
}

/** As `localCommit`, but only where the history on the server could not change the answer. */
export async function unambiguousLocalCommit(repo: Repository, ref: string): Promise<string | undefined> {
  return needsHistory(repo, ref) ? undefined : localCommit(repo, ref);
}

/** Resolves `wanted` with no use of the network. */
export async function resolveLocally(repo: Repository, wanted: Omit<Request, 'from'>): Promise<Revision> {
  const refs = await localRefs(repo);
  const hint = 'Run once without --offline, or run "papply fetch".';
  const notHere = (what: string): Failure =>
    badRequest(`${what} of ${repo.url} has not been fetched to this machine yet.`, hint, 'no-such-code');
  const named = orUndefined(() => chooseBranch(wanted, refs, repo));
  if (!named) {
    const name = wanted.branch ?? wanted.environment;
    throw notHere(name ? `The branch "${name}"` : 'The default branch');
  }
  const { branch, environment, tip } = named;
  const { ref } = wanted;
  const commit = ref ? (refs.tags.get(ref) ?? (await localCommit(repo, ref))) : tip;
  if (!commit) throw notHere(`"${ref}"`);
  return { branch, environment, commit, tag: ref && refs.tags.has(ref) ? ref : undefined, found: 'here' };
}

/** Rids the cache of what neither the remote nor a release holds. Returns the refs that it had. */
async function pruneCache(repo: Repository, { branches }: Refs): Promise<CacheRef[]> {
  const cached = await listCache(repo.mirror);
  if (cached.length === 0) return cached;
  const tags = cached.some(({ ref }) => ref.startsWith('refs/tags/')) ? (await repo.list('tags')).tags : undefined;
  const releases = new Set(releasesOf(repo).map(({ commit }) => commit));
  const keep = [...releases].map((commit) => ({ release: commit, commit }));
  await alignRefs(repo.mirror, cached, { remote: { branches, tags }, releases, keep }, repo.io);
  await repackIfNeeded(repo.mirror, repo);
  return cached;
}

/** Brings the cache's copy of one branch or tag up to the remote's, and returns its commit. */
async function sync(repo: Repository, kind: 'heads' | 'tags', name: string, remote: Refs): Promise<string> {
  const { mirror, io } = repo;
  const ref = `refs/${kind}/${name}`;
  const commit = await withRepair(mirror, io, async () => {
    const cached = (await pruneCache(repo, remote)).find((each) => each.ref === ref)?.commit;
    const isCurrent = cached !== undefined && cached === (kind === 'heads' ? remote.branches : remote.tags).get(name);
    // A tag can be signed anew on the same commit, so it is always fetched.
    if (kind === 'heads' && isCurrent) return cached;
    const wanted = kind === 'heads' ? branchRefspec(name, remote) : refspec(`tags/${name}`);
    await fetchInto(mirror, repo, formatOf(remote), [wanted], isCurrent ? 'name' : 'commit');
    await repackIfNeeded(mirror, repo);
    const fetched = await commitIn(mirror, ref);
    if (fetched) return fetched;
    throw new Failure('fetch', `"${name}" in ${repo.url} is not a commit.`, {
      kind: 'no-such-code',
      hint: 'Name a branch, tag or commit.',
    });
  });
  rememberHead(mirror, remote.head, repo.io.emit);
  return commit;
}

export async function branchHistory(
  repo: Repository,
  { branch, found }: Pick<Revision, 'branch' | 'found'>,
): Promise<History> {
  const { mirror, io } = repo;
  if (found !== 'here') {
    const remote = await repo.list('branches');
    await sync(repo, 'heads', branch, remote);
    const whole = (): Promise<void> =>
      fetchInto(mirror, repo, formatOf(remote), [branchRefspec(branch, remote)], 'history');
    if (isShallow(mirror)) await withRepair(mirror, io, whole);
  }
  return historyIn((args, input) => tryGit(['--git-dir', mirror, ...args], { io, input }));
}

/** Every branch and tag, but for those whose names the cache cannot hold. */
function allRefspecs({ branches, tags }: Refs): string[] {
  const allOf = (kind: string, names: Iterable<string>): string[] => [
    refspec(`${kind}/*`),
    ...[...names].filter((name) => !fitsInCache(name)).map((name) => `^refs/${kind}/${name}`),
  ];
  return [...allOf('heads', branches.keys()), ...allOf('tags', tags.keys())];
}

/** Looks for a commit in ever wider fetches: the branch, its history, the commit by its full name, every branch and tag. */
async function findCommit(repo: Repository, ref: string, branch: string, remote: Refs): Promise<string | undefined> {
  const fetch = (depth: FetchDepth, ...refspecs: string[]): Promise<void> =>
    withRepair(repo.mirror, repo.io, () => fetchInto(repo.mirror, repo, formatOf(remote), refspecs, depth));
  const unlessOutage = (error: unknown): void => {
    if (!(error instanceof Failure) || error.kind === 'outage') throw error;
  };
  const id = ref.toLowerCase();
  const byName = (): Promise<void> => fetch('commit', `+${id}:${keptRef(id, id)}`);
  const cached = async (): Promise<string | undefined> => {
    const commit = await commitIn(repo.mirror, ref);
    return commit?.startsWith(id) ? commit : undefined;
  };
  await sync(repo, 'heads', branch, remote);
  const known = needsHistory(repo, ref) ? undefined : await cached();
  if (known) return known;
  const searches = [
    // A short cut, which a server may refuse in any way.
    isShallow(repo.mirror) && isFullId(ref) && (() => byName().catch(ignore)),
    isShallow(repo.mirror) && (() => fetch('history', refspec(`heads/${branch}`))),
    isFullId(ref) && (() => byName().catch(unlessOutage)),
    () => fetch('history', ...allRefspecs(remote)),
  ].filter((search) => search !== false);
  for (const search of searches) {
    await search();
    const commit = await cached();
    if (commit) return commit;
  }
  return localCommit(repo, ref);
}

function hintForMissing(ref: string, { branches, tags }: Refs): string {
  if (branches.has(ref)) return `"${ref}" is a branch: use --branch.`;
  if (!looksLikeCommit(ref)) return didYouMean(ref, tags.keys()) ?? 'Check that it was pushed.';
  const otherwise = isFullId(ref) ? 'For a tag, give its name.' : 'If it could mean two commits, give more of it.';
  return didYouMean(ref, tags.keys()) ?? `Check that it was pushed. ${otherwise}`;
}

/** Resolves `wanted` on the remote. The tip of a branch is only named here, so that a run with nothing to do stops early. */
export async function resolveOnRemote(repo: Repository, wanted: Omit<Request, 'from'>): Promise<Revision> {
  const { ref } = wanted;
  const remote = await repo.list(ref || !(wanted.branch || wanted.environment) ? 'all' : 'branches');
  const { branch, environment, tip } = chooseBranch(wanted, remote, repo);
  rememberHead(repo.mirror, remote.head, repo.io.emit);
  if (!ref) return { branch, environment, commit: tip, tip, found: 'tip' };
  if (remote.tags.has(ref)) {
    refuseOverlong('tag', ref);
    return { branch, environment, commit: await sync(repo, 'tags', ref, remote), tag: ref, tip, found: 'ref' };
  }
  const commit = looksLikeCommit(ref) ? await findCommit(repo, ref, branch, remote) : undefined;
  if (commit) return { branch, environment, commit, tip, found: 'ref' };
  throw badRequest(`${repo.url} has no tag or commit "${ref}".`, hintForMissing(ref, remote), 'no-such-code');
}

/** Makes sure that the target's commit is on this machine. If someone has just pushed, that is the newer one. */
export async function ensureFetched(repo: Repository, target: Revision): Promise<Revision> {
  if (target.found === 'tip') {
    const commit = await sync(repo, 'heads', target.branch, await repo.list('branches'));
    return { ...target, commit, tip: commit };
  }
  if (target.found === 'ref' && !(await commitIn(repo.mirror, target.commit))) {
    return resolveOnRemote(repo, { ...target, ref: target.tag ?? target.commit });
  }
  if (target.found === 'here' && !(await localCommit(repo, target.commit))) {
    await resolveOnRemote(repo, { ...target, ref: target.commit });
  }
  return target;
}
