// What a commit's files are, by git's account.
import type { Io } from '../../system/events.js';
import { gitIn } from './checkout.js';

/** An ordinary file of a commit. */
export interface Blob {
  mode: string;
  id: string;
  size: number;
}

/** By path. A name that is not UTF-8 is left out, since it could not be told from another. */
export async function blobsOf(commit: string, dir: string, io: Io): Promise<Map<string, Blob>> {
  const listing = await gitIn(dir, ['ls-tree', '-r', '-l', '-z', commit], io);
  const blobs = new Map<string, Blob>();
  for (const line of listing.split('\0')) {
    const [, mode = '', id = '', size, path] = /^(100\d+) blob (\w+) +(\d+)\t([^\ufffd]+)$/.exec(line) ?? [];
    if (path) blobs.set(path, { mode, id, size: Number(size) });
  }
  return blobs;
}

/** Those of `paths` that a checkout may write otherwise than git stores them. It goes by the index. */
export async function convertedAmong(paths: readonly string[], dir: string, io: Io): Promise<string[]> {
  const eol = await gitIn(dir, ['config', '--default', 'lf', 'core.eol'], io);
  if (/crlf/i.test(eol)) return [...paths];
  const attributes = await gitIn(dir, ['check-attr', '--cached', '--all', '--stdin', '-z'], io, paths.join('\0'));
  return [...attributes.matchAll(/([^\0]+)\0([^\0]+)\0([^\0]*)\0/g)].flatMap(([, path = '', name = '', value]) =>
    ['filter', 'ident', 'working-tree-encoding'].includes(name) || (name === 'eol' && value !== 'lf') ? path : [],
  );
}
