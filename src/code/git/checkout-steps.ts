// The steps of a checkout that starts from an earlier one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Io } from '../../system/events.js';
import type { Environment } from '../../system/process/environment.js';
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

/** Lets git read the commit from where it is. */
function borrowing(source: string): Environment {
  return { ...gitEnvironment(), GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(source, 'objects')) };
}

/** Copies the objects that a fetch of depth 1 would, in a third of its time. git checks each against its checksum. */
export async function packCommit({ source, commit, dir }: Checkout, io: Io): Promise<void> {
  writeFileSync(join(dir, '.git/shallow'), `${commit}\n`);
  const args = ['pack-objects', '--quiet', '--revs', '--window=0', '--delta-base-offset', '.git/objects/pack/pack'];
  await gitIn(dir, args, { io, env: borrowing(source), input: `${commit}\n` });
}

/** Leaves HEAD, its log and FETCH_HEAD as `checkOut` does, for scripts that ask git. The fetch has nothing to bring. */
export async function detachAt({ source, commit, dir }: Checkout, io: Io): Promise<void> {
  await gitIn(dir, ['update-ref', '--no-deref', '-m', `checkout: moving from HEAD to ${commit}`, 'HEAD', commit], {
    io,
  });
  await gitIn(dir, ['fetch', '--quiet', '--no-tags', '--', source, commit], { io });
}

/** Reads the commit into the index of an empty checkout, and lists it by path. It need not have been copied there yet. */
export async function readCommit(
  { source, commit, dir }: Checkout,
  earlier: string,
  io: Io,
): Promise<Map<string, TrackedFile>> {
  const env = borrowing(source);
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
