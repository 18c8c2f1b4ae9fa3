import { type Remote, talkTo } from './remote.js';

/** The names in a repository, each with the commit that it points to. */
export interface Refs {
  /** The branch that HEAD names. */
  head?: string;
  branches: Map<string, string>;
  tags: Map<string, string>;
}

/** Reads `COMMIT<tab>NAME` lines, as ls-remote prints them. */
export function parseRefs(listing: string): Refs {
  const refs: Refs = {
    head: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1],
    branches: new Map(),
    tags: new Map(),
  };
  // An annotated tag comes twice, and its second line has the commit.
  for (const [, commit = '', kind, name = ''] of listing.matchAll(/^([0-9a-f]+)\trefs\/(heads|tags)\/([^^\n]+)/gm)) {
    (kind === 'heads' ? refs.branches : refs.tags).set(name, commit);
  }
  return refs;
}

/** `branches` spares a big server from listing its tags and merge requests, but does not tell HEAD. */
export async function listRemote(remote: Remote, scope: 'branches' | 'all'): Promise<Refs> {
  return parseRefs(await talkTo(remote, ['ls-remote', scope === 'all' ? '--symref' : '--heads', '--', remote.url]));
}

export function looksLikeCommit(ref: string): boolean {
  return /^[0-9a-f]{4,64}$/i.test(ref);
}
