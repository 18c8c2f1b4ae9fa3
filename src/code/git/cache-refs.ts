import type { Io } from '../../system/events.js';
import { git, query } from './git.js';
import { looksLikeCommit, type Refs } from './refs.js';
import { noteTips } from './repack.js';

/**
 * A ref in a cache. `heads/` and `tags/` follow the remote. What a release needs, whatever becomes of it on the remote,
 * is under the commit of that release, and goes when the release does:
 *
 *   refs/kept/RELEASE/COMMIT            its own commit, or a submodule's
 *   refs/kept/RELEASE/tag-SERIAL/NAME   a tag that the remote has since deleted or moved; it may hold the signature
 */
export interface CacheRef {
  ref: string;
  object: string;
  /** The object, or for an annotated tag what that points to. */
  commit: string;
}

interface CachedTag extends CacheRef {
  name: string;
  /** Higher for a later meaning of the name. */
  serial: number;
}

export function keptRef(release: string, what: string): string {
  return `refs/kept/${release}/${what}`;
}

/** Nothing, if the cache is missing or damaged. */
export async function listCache(mirror: string): Promise<CacheRef[]> {
  const listing = await query(mirror, ['for-each-ref', '--format=%(refname) %(objectname) %(*objectname)']);
  return [...(listing ?? '').matchAll(/^([^ \n]+) (\w+) ?(\w*)$/gm)].map(([, ref = '', object = '', peeled]) => ({
    ref,
    object,
    commit: peeled || object,
  }));
}

/** The tags and the kept tags, with the latest meaning of a name last. */
export function tagsAmong(refs: readonly CacheRef[]): CachedTag[] {
  const tags = refs.flatMap((each) => {
    const [, serial, name] = /^refs\/(?:tags|kept\/\w+\/tag-(\d+))\/(.+)$/s.exec(each.ref) ?? [];
    return name ? [{ ...each, name, serial: serial ? Number(serial) : Number.MAX_SAFE_INTEGER }] : [];
  });
  return tags.sort((a, b) => a.serial - b.serial);
}

/** The ref that holds the tag `name` as it was when it pointed to `commit`. */
export async function refOfTag(mirror: string, name: string, commit: string): Promise<string | undefined> {
  return tagsAmong(await listCache(mirror)).findLast((tag) => tag.name === name && tag.commit === commit)?.ref;
}

/** What a cache is to hold. */
interface Retention {
  /** As much as is known of the remote. */
  remote: Partial<Refs>;
  /** The commits of the releases on this machine. */
  releases: ReadonlySet<string>;
  /** Commits to keep for a release, where the cache has them. */
  keep: readonly { release: string; commit: string }[];
}

/** A ref, and its new object or null to delete it. */
export type RefUpdate = [ref: string, object: string | null];

function isObsolete({ ref, commit }: CacheRef, { remote, releases }: Retention): boolean {
  const [, kind, name = ''] = /^refs\/(\w+)\/(.+)$/s.exec(ref) ?? [];
  if (kind === 'heads') return remote.branches?.has(name) === false;
  if (kind === 'tags') return remote.tags !== undefined && remote.tags.get(name) !== commit;
  return kind === 'kept' && !releases.has(name.split('/')[0] ?? '');
}

/** Puts aside the tags of releases that are about to go, each in place of its earlier copy. */
function setTagsAside(refs: readonly CacheRef[], retention: Retention): RefUpdate[] {
  const tags = tagsAmong(refs);
  const aside = tags.filter(({ ref }) => ref.startsWith('refs/kept/'));
  let serial = aside.at(-1)?.serial ?? 0;
  return tags
    .filter((tag) => retention.releases.has(tag.commit) && isObsolete(tag, retention))
    .flatMap(({ name, commit, object }): RefUpdate[] => [
      ...aside.filter((old) => old.name === name && old.commit === commit).map(({ ref }): RefUpdate => [ref, null]),
      [keptRef(commit, `tag-${++serial}/${name}`), object],
    ]);
}

async function keepCommits(mirror: string, refs: readonly CacheRef[], { keep }: Retention): Promise<RefUpdate[]> {
  const have = new Set(refs.map(({ ref }) => ref));
  const lacking = keep.filter(({ release, commit }) => looksLikeCommit(commit) && !have.has(keptRef(release, commit)));
  if (lacking.length === 0) return [];
  const commits = lacking.map(({ commit }) => commit);
  const here = (await query(mirror, ['rev-list', '--no-walk', '--ignore-missing', ...commits])) ?? '';
  return lacking
    .filter(({ commit }) => here.includes(commit))
    .map(({ release, commit }) => [keptRef(release, commit), commit]);
}

/** Drops the names that neither the remote nor a release holds: a deleted `release` is in the way of `release/2`. */
export async function alignRefs(
  mirror: string,
  refs: readonly CacheRef[],
  retention: Retention,
  io: Io,
): Promise<void> {
  const changes = new Map([
    ...refs.filter((each) => isObsolete(each, retention)).map(({ ref }): RefUpdate => [ref, null]),
    ...setTagsAside(refs, retention),
    ...(await keepCommits(mirror, refs, retention)),
  ]);
  await updateRefs(mirror, [...changes], io);
}

/** Makes all of the changes, or none. */
export async function updateRefs(mirror: string, changes: readonly RefUpdate[], io: Io): Promise<void> {
  if (changes.length === 0) return;
  if (changes.some(([, object]) => !object)) await noteTips(mirror, io);
  const input = changes.map(([ref, object]) => (object ? `update ${ref} ${object}\n` : `delete ${ref}\n`)).join('');
  await git('fetch', ['--git-dir', mirror, 'update-ref', '--stdin'], { io, input });
}
