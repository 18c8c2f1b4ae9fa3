import { type Failure, usage } from '../../system/failure.js';

export function noRepo(): Failure {
  return usage('No control repository is set.', 'Give --repo, or put "repo: ADDRESS" in the config file.');
}

export function requireRepo({ repo }: { repo?: string }): string {
  if (repo) return repo;
  throw noRepo();
}

/** A folder will do in place of a repository. */
export function requireSource({ repo, dir }: { repo?: string; dir?: string }): void {
  if (!dir) requireRepo({ repo });
}
