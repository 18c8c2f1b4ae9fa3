// Which of a commit's files an earlier checkout already has, by git's account.
import { join } from 'node:path';
import type { Io } from '../../system/events.js';
import { allInOrder } from '../../system/settle.js';
import { type Checkout, gitIn } from './checkout.js';
import { gitEnvironment } from './git.js';

export interface TrackedFile {
  mode: string;
  id: string;
  size: number;
  /** Both commits have it, and git writes it just as it is stored. */
  isShared: boolean;
}

/** All files but those with no attribute that could convert them on the way out. */
const CONVERTED = [
  '.',
  ...['!eol', 'eol=lf'].map((eol) => `:(exclude,attr:!filter !ident !working-tree-encoding ${eol})`),
];

/** Reads the commit into the index of an empty checkout, and lists it by path. It need not have been copied there yet. */
export async function readCommit(
  { source, commit, dir }: Checkout,
  earlier: string,
  io: Io,
): Promise<Map<string, TrackedFile>> {
  const env = { ...gitEnvironment(), GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(source, 'objects')) };
  const ask = (where: string, ...args: string[]): Promise<string> => gitIn(where, args, { io, env });
  const [listing, changed, converted, eol] = await allInOrder([
    ask(dir, 'ls-tree', '-r', '-z', '--long', commit),
    ask(earlier, 'diff-tree', '-r', '-z', '--name-only', 'HEAD', commit),
    ask(dir, 'read-tree', commit).then(() => ask(dir, 'ls-files', '-z', '--', ...CONVERTED)),
    ask(dir, 'config', '--default', 'lf', 'core.eol'),
  ]);
  if (/crlf/i.test(eol)) throw new Error('core.eol may convert any file.');
  const others = new Set((changed + converted).split('\0'));
  const files = new Map<string, TrackedFile>();
  for (const [, mode = '', id = '', size, path = ''] of listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g))
    files.set(path, { mode, id, size: Number(size), isShared: mode.startsWith('100') && !others.has(path) });
  return files;
}
