import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { orUndefined } from '../../system/best-effort.js';
import { asFailure, Failure } from '../../system/failure.js';
import { remove, walk } from '../../system/files/files.js';
import { which } from '../../system/process/environment.js';
import { someOf } from '../../system/text/text.js';
import { type Remote, remoteGit } from './remote.js';

const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*$/;

function filesIn(dir: string, wanted: (path: string, size: number) => boolean, pattern: RegExp): string[] {
  const found: string[] = [];
  walk(dir, (path, stats) => {
    if (!stats.isFile() || !wanted(path, stats.size)) return;
    if (pattern.test(orUndefined(() => readFileSync(join(dir, path), 'latin1')) ?? '')) found.push(path);
  });
  return found;
}

/** Downloads a checkout's Git LFS files, if it has any and git-lfs is installed. */
export async function pullLargeFiles(dir: string, remote: Remote): Promise<void> {
  if (!which('git-lfs')) return;
  if (filesIn(dir, (path) => basename(path) === '.gitattributes', /^[^#\n]*\bfilter=lfs\b/m).length === 0) return;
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
}

/** A pointer deployed in place of its content would break the machine silently. */
export function refusePointers(dir: string, ownHint?: string): void {
  const pointers = filesIn(dir, (_, size) => size >= 120 && size < 1024, POINTER);
  if (pointers.length === 0) return;
  const hint = which('git-lfs')
    ? 'Push the content with git-lfs and list the files in .gitattributes, or commit the files themselves.'
    : 'Install git-lfs on this machine, or commit the files themselves.';
  throw new Failure('release', `These files are Git LFS pointers, not their content: ${someOf(pointers, 5)}.`, {
    hint: ownHint ?? hint,
  });
}
