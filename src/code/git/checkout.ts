import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Io } from '../../system/events.js';
import { remove } from '../../system/files/files.js';
import { type RefUpdate, updateRefs } from './cache-refs.js';
import { type GitOptions, git } from './git.js';
import { formatOfCommit, init } from './git-dir.js';

export interface Checkout {
  /** A repository on this machine that has the commit. */
  source: string;
  commit: string;
  dir: string;
}

/** Runs git in a checkout. */
export function gitIn(dir: string, args: readonly string[], options: GitOptions): Promise<string> {
  return git('release', ['--git-dir', join(dir, '.git'), '-c', 'checkout.workers=0', ...args], {
    ...options,
    cwd: dir,
  });
}

/** Makes `dir` an empty repository. */
export function startCheckout({ commit, dir }: Checkout, io: Io): Promise<void> {
  remove(dir);
  return init('release', [dir], formatOfCommit(commit), io);
}

/** `dir` gets the commit's files, and a .git of its own that holds no history. */
export async function checkOut(job: Checkout, io: Io): Promise<void> {
  const { source, commit, dir } = job;
  await startCheckout(job, io);
  await gitIn(dir, ['fetch', '--quiet', '--depth=1', '--no-tags', '--', source, commit], { io });
  await gitIn(dir, ['checkout', '--quiet', '--detach', commit], { io });
}

/** Gives a checkout's commit the names that it would have in a clone, for scripts that ask git about them. */
export async function nameCommit(
  dir: string,
  { commit, branch, environment, tag }: { commit: string; branch: string; environment: string; tag?: string },
  io: Io,
): Promise<void> {
  const branches = [...new Set([branch, environment])].flatMap((name) => [`heads/${name}`, `remotes/origin/${name}`]);
  const refs = [...branches, ...(tag ? [`tags/${tag}`] : [])].map((name) => `refs/${name}`);
  const gitDir = join(dir, '.git');
  const missing = refs.filter((ref) => !existsSync(join(gitDir, ref))).map((ref): RefUpdate => [ref, commit]);
  await updateRefs(gitDir, missing, io);
}
