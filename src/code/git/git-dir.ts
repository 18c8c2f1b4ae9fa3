import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Io } from '../../system/events.js';
import type { Stage } from '../../system/failure.js';
import { tryRead } from '../../system/files/files.js';
import { git, gitEnvironment, query, requireGit } from './git.js';

/** How a repository names its objects. One kind cannot fetch from the other. */
export type ObjectFormat = 'sha1' | 'sha256';

export function formatOfCommit(commit: string | undefined): ObjectFormat {
  return commit?.length === 64 ? 'sha256' : 'sha1';
}

/** Undefined if the repository is missing or damaged. */
export function formatOfRepository(gitDir: string): ObjectFormat | undefined {
  const config = tryRead(join(gitDir, 'config'));
  if (!config?.includes('repositoryformatversion')) return undefined;
  return /objectformat = sha256/i.test(config) ? 'sha256' : 'sha1';
}

export function isShallow(gitDir: string): boolean {
  return existsSync(join(gitDir, 'shallow'));
}

/** The full name of the commit that `ref` means in a repository, if it is there. */
export async function commitIn(gitDir: string, ref: string): Promise<string | undefined> {
  // Unlike rev-parse, this refuses a commit that a killed fetch brought without its parents and did not list as shallow.
  return ref.startsWith('-') ? undefined : query(gitDir, ['rev-list', '--max-count=1', `${ref}^{commit}`, '--']);
}

/** Runs `git init`. The format goes in a variable, since an old git has no flag for it. */
export async function init(stage: Stage, args: readonly string[], format: ObjectFormat, io: Io): Promise<void> {
  if (format === 'sha256') await requireGit('SHA-256 repositories', stage, io);
  const env = { ...gitEnvironment(), GIT_DEFAULT_HASH: format };
  await git(stage, ['init', '--quiet', '--template=', ...args], { io, env });
}
