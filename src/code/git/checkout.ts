import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Io } from '../../system/events.js';
import { remove } from '../../system/files/files.js';
import { type RefUpdate, updateRefs } from './cache-refs.js';
import { git } from './git.js';
import { formatOfCommit, init } from './git-dir.js';

/** Checks out `commit` from a repository on this machine. `dir` gets a .git of its own that holds no history. */
export async function checkOut(source: string, commit: string, dir: string, io: Io): Promise<void> {
  remove(dir);
  await init('release', [dir], formatOfCommit(commit), io);
  const inDir = (...args: string[]): Promise<string> =>
    git('release', ['--git-dir', join(dir, '.git'), ...args], { io, cwd: dir });
  await inDir('fetch', '--quiet', '--depth=1', '--no-tags', '--', source, commit);
  await inDir('-c', 'checkout.workers=0', 'checkout', '--quiet', '--detach', commit);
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
