import { usage } from '../system/failure.js';

export function requireRepo({ repo }: { repo?: string }): string {
  if (repo) return repo;
  throw usage('No control repository is set.', 'Give --repo, or put "repo: ADDRESS" in the config file.');
}
