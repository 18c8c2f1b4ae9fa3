import { appliedFrom } from '../../state/ledger/ledger.js';
import type { Ledger } from '../../state/ledger/shape.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import { during } from '../../system/failure.js';
import type { Refs } from '../git/refs.js';
import type { Repository } from '../git/repository.js';
import { signaturesRequired } from '../git/signature.js';
import { chooseBranch, refuseNodeList } from './branches.js';
import { prepareRelease, reopenRelease } from './git-release.js';
import {
  branchHistory,
  localCommit,
  localRefs,
  resolveLocally,
  resolveOnRemote,
  unambiguousLocalCommit,
} from './git-resolve.js';
import { refuseMovedBack } from './moved-back.js';
import type { ReleaseOptions, Request, Revision, Source } from './source.js';

/** Each branch at the commit that was last fetched or applied of it. */
export function rememberedRefs(ledger: Ledger, url: string): Refs {
  const { fetched, usual } = ledger;
  const known = [...appliedFrom(ledger, url).toReversed(), ...(fetched?.url === url ? [fetched] : [])];
  return {
    head: usual?.url === url && usual.isHead ? usual.branch : undefined,
    branches: new Map(known.map(({ branch, commit }) => [branch, commit])),
    tags: new Map(),
  };
}

async function identify(repo: Repository, name: string, offline: boolean): ReturnType<Source['identify']> {
  refuseNodeList(name, repo);
  const commit = await (offline ? localCommit : unambiguousLocalCommit)(repo, name);
  // A commit in full needs no network: it is how a rollback is made.
  if (commit === name) return { kind: 'commit', commit };
  const { branches, tags } = await (offline ? localRefs(repo) : repo.list('all'));
  if (branches.has(name)) return { kind: 'branch' };
  if (tags.has(name)) return { kind: 'tag' };
  return commit ? { kind: 'commit', commit } : undefined;
}

async function resolve(repo: Repository, request: Request, ledger: Ledger, offline: boolean): Promise<Revision> {
  const pinned = request.from === 'pin' && request.ref && (await unambiguousLocalCommit(repo, request.ref));
  const pinnedRelease = appliedFrom(ledger, repo.url).find(({ commit }) => commit === pinned)?.id;
  if (offline) return { ...(await resolveLocally(repo, request)), pinnedRelease };
  const here = pinned && (await resolveLocally(repo, request).catch(ignore));
  return here ? { ...here, pinnedRelease } : resolveOnRemote(repo, request);
}

export function gitSource(repo: Repository, options: ReleaseOptions, ledger: Ledger): Source {
  return {
    origin: repo.url,
    step: `Fetching ${repo.url}`,
    list: () => repo.list('all'),
    identify: (name) => identify(repo, name, options.offline),
    namesOf: async (request) => {
      const refs = await localRefs(repo);
      return orUndefined(() => chooseBranch(request, refs, repo));
    },
    resolve: (request) => during('fetch', () => resolve(repo, request, ledger, options.offline)),
    prepare: (revision, refresh) => prepareRelease(repo, revision, options, refresh),
    reopen: (ref) => reopenRelease(repo, ref, options),
    history: (revision) => during('fetch', () => branchHistory(repo, revision)),
    ...(signaturesRequired(options) && {
      refuseMovedBack: (revision, applied) => during('fetch', () => refuseMovedBack(repo, revision, applied)),
    }),
  };
}
