import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Io } from '../../system/events.js';
import { remove } from '../../system/files/files.js';
import { type RefUpdate, updateRefs } from './cache-refs.js';
import { git } from './git.js';
import { formatOfCommit, init } from './git-dir.js';

/** Runs git in a checkout. */
export function gitIn(dir: string, args: readonly string[], io: Io, input?: string): Promise<string> {
  return git('release', ['--git-dir', join(dir, '.git'), ...args], { io, cwd: dir, input });
}

/** Makes `dir` a repository with nothing in it, that can hold `commit`. */
export function startCheckout(commit: string, dir: string, io: Io): Promise<void> {
  remove(dir);
  return init('release', [dir], formatOfCommit(commit), io);
}

/** Copies `commit` from a repository on this machine, without its history. */
export function copyCommit(source: string, commit: string, dir: string, io: Io): Promise<string> {
  return gitIn(dir, ['fetch', '--quiet', '--depth=1', '--no-tags', '--', source, commit], io);
}

/** Writes each file of `commit` that the index does not have. */
export function finishCheckout(commit: string, dir: string, io: Io): Promise<string> {
  return gitIn(dir, ['-c', 'checkout.workers=0', 'checkout', '--quiet', '--detach', commit], io);
}

/** Checks out `commit` from a repository on this machine. `dir` gets a .git of its own that holds no history. */
export async function checkOut(source: string, commit: string, dir: string, io: Io): Promise<void> {
  await startCheckout(commit, dir, io);
  await copyCommit(source, commit, dir, io);
  await finishCheckout(commit, dir, io);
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
