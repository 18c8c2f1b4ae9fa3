import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../system/best-effort.js';
import { errorCode, Failure, reasonOf } from '../system/failure.js';
import { exec } from '../system/process/process.js';
import { lastLines } from '../system/text/text.js';
import type { Store } from './store.js';

function list(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    const reason = errorCode(error) === 'ENOENT' ? 'there is no such folder' : reasonOf(error);
    throw new Failure('fetch', `Cannot read the check-ins in ${folder}: ${reason}.`, {
      hint: 'Give --from the folder or the URL that the machines have as check-in.',
    });
  }
}

function get(path: string, maxBytes: number): Buffer | undefined {
  const stats = lstatSync(path);
  if (!stats.isFile()) throw new Error('it is not a plain file');
  return stats.size > maxBytes ? undefined : readFileSync(path);
}

/**
 * Others write to the folder too, so `excl` keeps root from following a link that one of them left.
 * The size is checked, since the input just ends if papply is killed.
 */
const PUT = `cd "$1" 2>/dev/null || { echo 'there is no such folder, or it is closed' >&2; exit 1; }
umask 022; new="./.$2.tmp"
rm -f "$new" && dd "of=$new" conv=excl,fsync status=none && [ "$(stat -c %s "$new")" = "$3" ] &&
  mv -fT "$new" "./$2" || { rm -f "$new"; exit 1; }`;

/** Another process writes it, since a dead NFS server would hold this one for ever. */
async function put(folder: string, name: string, text: string, seconds: number): Promise<void> {
  const args = ['-c', PUT, 'sh', folder, name, String(Buffer.byteLength(text))];
  const { ok, limit, stderr } = await exec('sh', args, { input: text, timeout: seconds });
  if (ok) return;
  const reason = limit ? 'it stalled' : lastLines(stderr, 1).replace(/^.*: /, '');
  throw new Failure('apply', `Could not write to ${folder}: ${reason}.`, {
    hint: 'Check that the folder is there, is mounted, and is writable by this user.',
  });
}

export function folderStore(folder: string): Store {
  return {
    list: async () => list(folder),
    writtenAt: (name) => orUndefined(() => lstatSync(join(folder, name)).mtimeMs) ?? 0,
    get: async (name, maxBytes) => get(join(folder, name), maxBytes),
    put: (name, text, seconds) => put(folder, name, text, seconds),
  };
}
