import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { asFailure, Failure } from '../../system/failure.js';
import { remove } from '../../system/files/files.js';
import type { TreeEntry } from '../../system/files/tree.js';
import { which } from '../../system/process/environment.js';
import { someOf } from '../../system/text/text.js';
import { tryGit } from './git.js';
import { type Remote, remoteGit } from './remote.js';

const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*$/;

async function usesLfs(dir: string, io: Io): Promise<boolean> {
  const search = ['grep', '--cached', '--no-color', '-Fah', 'filter=lfs', '--', '.gitattributes', '*/.gitattributes'];
  const { stdout } = await tryGit(['--git-dir', join(dir, '.git'), ...search], { io, cwd: dir });
  return /^[^#\n]*\bfilter=lfs\b/m.test(stdout);
}

/** Downloads a checkout's Git LFS files, if it has any and git-lfs is installed. Says whether it did. */
export async function pullLargeFiles(dir: string, remote: Remote): Promise<boolean> {
  if (!which('git-lfs') || !(await usesLfs(dir, remote.io))) return false;
  const url = remote.url.startsWith('/') ? `file://${remote.url}` : remote.url;
  const config = [
    `remote.origin.url=${url}`,
    'filter.lfs.process=git-lfs filter-process',
    'filter.lfs.clean=git-lfs clean -- %f',
    'lfs.forceprogress=true',
  ];
  // git-lfs writes its hooks wherever git looks for them, which otherwise is /dev/null.
  const args = [...config, 'core.hooksPath=.git/lfs/hooks'].flatMap((setting) => ['-c', setting]);
  await remoteGit(remote, [...args, 'lfs', 'pull', 'origin'], dir).catch((error: unknown) => {
    const failure = asFailure(error, 'release');
    throw failure.with({ stage: 'release', message: `Git LFS: ${failure.message}` });
  });
  remove(join(dir, '.git/lfs'));
  return true;
}

function isPointer({ kind, size, file }: TreeEntry): boolean {
  if (kind !== 'file' || size < 120 || size >= 1024) return false;
  return POINTER.test(orUndefined(() => readFileSync(file, 'latin1')) ?? '');
}

/** A pointer deployed in place of its content would break the machine silently. */
export function refusePointers(entries: readonly TreeEntry[], ownHint?: string): void {
  const pointers = entries.filter(isPointer).map(({ path }) => path);
  if (pointers.length === 0) return;
  const hint = which('git-lfs')
    ? 'Push the content with git-lfs and list the files in .gitattributes, or commit the files themselves.'
    : 'Install git-lfs on this machine, or commit the files themselves.';
  throw new Failure('release', `These files are Git LFS pointers, not their content: ${someOf(pointers, 5)}.`, {
    hint: ownHint ?? hint,
  });
}
