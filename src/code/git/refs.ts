import { MAX_NAME_LENGTH } from '../../system/files/files.js';
import { type Remote, remoteGit } from './remote.js';

/** The names in a repository, each with the commit that it points to. */
export interface Refs {
  /** The branch that HEAD names. */
  head?: string;
  branches: Map<string, string>;
  tags: Map<string, string>;
  /** The branches that are taken from a clone's remote-tracking ones. */
  tracked?: ReadonlySet<string>;
}

export function noRefs(): Refs {
  return { branches: new Map(), tags: new Map() };
}

/** Reads `COMMIT<tab>REF` lines, as ls-remote prints them. An annotated tag comes twice, the second time with its commit. */
export function commitsByRef(listing: string): Map<string, string> {
  return new Map([...listing.matchAll(/^([0-9a-f]+)\t([^^\n]+)/gm)].map(([, commit = '', ref = '']) => [ref, commit]));
}

const TRACKED = 'refs/remotes/origin/';

function refsUnder(prefix: string, listing: string): Map<string, string> {
  const matching = [...commitsByRef(listing)].filter(([ref]) => ref.startsWith(prefix));
  return new Map(matching.map(([ref, commit]) => [ref.slice(prefix.length), commit]));
}

export function parseRefs(listing: string): Refs {
  return {
    head: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1],
    branches: refsUnder('refs/heads/', listing),
    tags: refsUnder('refs/tags/', listing),
  };
}

const SCOPES = { branches: '--heads', tags: '--tags', all: '--symref' };
/** Only `all` tells HEAD. The others spare a big server from listing its merge requests. */
export type RefScope = keyof typeof SCOPES;

export async function listRemote(remote: Remote, scope: RefScope): Promise<Refs> {
  return parseRefs(await remoteGit(remote, ['ls-remote', SCOPES[scope], '--', remote.url]));
}

/** The branches of a clone, as it last fetched them. `git pull` moves only the one that is checked out. */
export async function listClone(remote: Remote): Promise<Refs> {
  const listing = await remoteGit(remote, ['ls-remote', '--', remote.url]);
  const [refs, tracked] = [parseRefs(listing), refsUnder(TRACKED, listing)];
  return { ...refs, branches: new Map([...refs.branches, ...tracked]), tracked: new Set(tracked.keys()) };
}

/** Fetches a branch that `refs` has, under its own name. */
export function branchRefspec(name: string, { tracked }: Refs): string {
  return `+${tracked?.has(name) ? TRACKED : 'refs/heads/'}${name}:refs/heads/${name}`;
}

/** git keeps a ref in a file, whose name must leave room for ".lock". */
export const MAX_REF_PART_LENGTH = MAX_NAME_LENGTH - '.lock'.length;

export function fitsInCache(name: string): boolean {
  return name.split('/').every((part) => Buffer.byteLength(part) <= MAX_REF_PART_LENGTH);
}

export function looksLikeCommit(ref: string): boolean {
  return /^[0-9a-f]{4,64}$/i.test(ref);
}
