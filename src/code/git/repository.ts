import { existsSync } from 'node:fs';
import type { ReleaseRef } from '../../state/ledger/shape.js';
import type { Paths } from '../../state/paths.js';
import type { Io } from '../../system/events.js';
import { type Failure, usage } from '../../system/failure.js';
import { remove } from '../../system/files/files.js';
import { publicAddress } from '../credentials/https.js';
import { type AccessOptions, withCredentials } from './access.js';
import { tryGit } from './git.js';
import { mirrorOf } from './mirror.js';
import { listClone, listRemote, noRefs, type RefScope, type Refs } from './refs.js';
import { countdown, type Remote } from './remote.js';

export interface RepositoryOptions extends Omit<AccessOptions, 'repo' | 'hostKeyFile' | 'keys'> {
  repo?: string;
  /** The seconds that all requests to git servers may take together. */
  fetchDeadline: number;
  paths: Paths;
  environments: Readonly<Record<string, string>>;
  /** The node list's branch, which is never an environment. */
  nodes?: string;
  /** What the ledger knows of the branches. */
  remembered?: Refs;
  /** Set if `repo` is a working copy on this machine. */
  isClone?: boolean;
}

/** The control repository, and what this machine knows of it. */
export interface Repository extends Remote, Pick<RepositoryOptions, 'paths' | 'environments' | 'nodes'> {
  mirror: string;
  remembered: Refs;
  /** What the remote has. It is asked once for each scope, so that a run sees one state of it. */
  list(scope: RefScope): Promise<Refs>;
}

export function noRepo(): Failure {
  return usage('No control repository is set.', 'Give --repo, or put "repo: ADDRESS" in the config file.');
}

function requireRepo({ repo }: { repo?: string }): string {
  if (repo) return repo;
  throw noRepo();
}

/** Whether there is anywhere to take code from. A folder will do in place of a repository. */
export function hasSource({ repo, dir }: { repo?: string; dir?: string }): boolean {
  return Boolean(repo || dir);
}

export function requireSource(options: { repo?: string; dir?: string }): void {
  if (!hasSource(options)) throw noRepo();
}

export function originOf(options: { repo?: string }): string {
  return publicAddress(requireRepo(options));
}

/** Whether a release is a commit of the repository that is set, or of any if none is. */
export function isFromRepository(release: ReleaseRef, options: { repo?: string }): boolean {
  return !release.folder && (!options.repo || release.url === originOf(options));
}

/** Starts a scratch cache from the real one, read in place, so that only what is new is downloaded. A folder has none. */
export async function borrowCache(
  source: { repo?: string; dir?: string },
  real: Paths,
  scratch: Paths,
  io: Io,
): Promise<void> {
  if (source.dir) return;
  const [from, to] = [mirrorOf(real.mirrors, originOf(source)), mirrorOf(scratch.mirrors, originOf(source))];
  if (!existsSync(from)) return;
  const { ok } = await tryGit(['clone', '--quiet', '--mirror', '--shared', '--template=', '--', from, to], { io });
  if (!ok) remove(to);
}

/** Runs `work` with the repository, and credentials that are gone when it ends. */
export function withRepository<T>(
  options: RepositoryOptions,
  io: Io,
  work: (repo: Repository) => Promise<T>,
): Promise<T> {
  const { paths, environments, remembered = noRefs(), fetchTimeout, fetchDeadline, knownHosts, sshConfig } = options;
  const access = { ...options, repo: requireRepo(options), hostKeyFile: paths.knownHosts, keys: paths.keys };
  const server = { url: originOf(options), fetchTimeout, fetchDeadline, knownHosts, sshConfig };
  return withCredentials(access, io, (connect) => {
    const listings: Partial<Record<RefScope, Promise<Refs>>> = {};
    const repo: Repository = {
      ...server,
      paths,
      mirror: mirrorOf(paths.mirrors, server.url),
      environments,
      nodes: options.nodes,
      remembered,
      connect,
      io,
      timeLeft: countdown(fetchDeadline),
      list(scope) {
        listings[scope] ??= listings.all ?? (options.isClone ? listClone(repo) : listRemote(repo, scope));
        return listings[scope];
      },
    };
    return work(repo);
  });
}
