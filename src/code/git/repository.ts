import type { Paths } from '../../state/paths.js';
import type { Io } from '../../system/events.js';
import { type Failure, usage } from '../../system/failure.js';
import { publicAddress } from '../credentials/https.js';
import { type AccessOptions, withCredentials } from './access.js';
import type { RemoteSettings } from './errors.js';
import { mirrorOf } from './mirror.js';
import { listRemote, noRefs, type RefScope, type Refs } from './refs.js';
import { countdown, type Remote } from './remote.js';

export interface RepositoryOptions extends Omit<AccessOptions, 'repo' | 'hostKeyFile' | 'keys'> {
  repo?: string;
  /** The seconds that all requests to git servers may take together. */
  fetchDeadline: number;
  paths: Paths;
  environments: Readonly<Record<string, string>>;
  /** What the ledger knows of the branches. */
  remembered?: Refs;
}

/** The control repository as this machine knows it, with no means to reach it. */
export interface LocalRepository {
  url: string;
  paths: Paths;
  mirror: string;
  remembered: Refs;
  environments: Readonly<Record<string, string>>;
}

export interface Repository extends LocalRepository, Remote {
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

/** A folder will do in place of a repository. */
export function requireSource({ repo, dir }: { repo?: string; dir?: string }): void {
  if (!dir) requireRepo({ repo });
}

export function originOf(options: { repo?: string }): string {
  return publicAddress(requireRepo(options));
}

/** Runs `work` with the repository, and credentials that are gone when it ends. */
export function withRepository<T>(
  options: RepositoryOptions,
  io: Io,
  work: (repo: Repository) => Promise<T>,
): Promise<T> {
  const { paths, environments, remembered = noRefs(), fetchTimeout, fetchDeadline, knownHosts, sshConfig } = options;
  const access = { ...options, repo: requireRepo(options), hostKeyFile: paths.knownHosts, keys: paths.keys };
  const url = originOf(options);
  const local: LocalRepository = { url, paths, mirror: mirrorOf(paths.mirrors, url), environments, remembered };
  const facts: RemoteSettings = { url, fetchTimeout, fetchDeadline, knownHosts, sshConfig };
  return withCredentials(access, io, (connect) => {
    const listings: Partial<Record<RefScope, Promise<Refs>>> = {};
    const repo: Repository = {
      ...local,
      ...facts,
      connect,
      io,
      timeLeft: countdown(fetchDeadline),
      list(scope) {
        listings[scope] ??= listings.all ?? listRemote(repo, scope);
        return listings[scope];
      },
    };
    return work(repo);
  });
}
