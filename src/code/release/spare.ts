// The tree of the last release that was pruned is the spare. The next checkout takes from it the files that have not changed.
import { lstatSync, lutimesSync, renameSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Paths } from '../../state/paths.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { ensureDir, listDir, remove, temporaryName } from '../../system/files/files.js';
import { listTree, type TreeEntry } from '../../system/files/tree.js';
import { allInOrder } from '../../system/settle.js';
import { type Checkout, checkOut, gitIn, startCheckout } from '../git/checkout.js';
import { detachAt, packCommit, readCommit, type TrackedFile } from '../git/checkout-steps.js';
import { fingerprint, type ReleaseEntry } from './fingerprint.js';

interface Spare {
  entries: TreeEntry[];
  /** What a listing leaves out: git's own folders and Python's caches. */
  skipped: (Buffer | string)[];
}

/** The spare is named by its fingerprint. If it cannot be kept, `dir` stays where it is. */
export function keepAsSpare(dir: string, name: string, { spare }: Paths): void {
  orUndefined(() => {
    remove(spare);
    renameSync(dir, join(ensureDir(spare), name));
  });
}

/** Lists a tree that is as it was made, and gives it the time of a new checkout, which `checksum => mtime` goes by. */
async function renew(tree: string, expected: string): Promise<Spare> {
  const skipped: Spare['skipped'] = [];
  const entries = listTree(tree, (file) => skipped.push(file));
  if (fingerprint(entries) !== expected) throw new Error('The spare tree was changed.');
  // git does not trust its index for a file from the same second, and would read them all at each command.
  const now = Math.floor(Date.now() / 1000) - 0.001;
  for (const [index, { file, kind, nlink }] of entries.entries()) {
    // Lets git's output in.
    if (index % 500 === 0) await setImmediate();
    // A file with a second link may be another release's too.
    if (kind === 'folder' || nlink === 1) lutimesSync(file, now, now);
  }
  return { entries, skipped };
}

/** Whether it has the mode and owner that git would give it in the new folder `top`. Without `file`, it is a folder. */
function isAsNew({ kind, mode, size, uid, gid, nlink }: TreeEntry, top: Stats, file?: TrackedFile): boolean {
  if (uid !== top.uid || gid !== top.gid) return false;
  if (!file) return mode === top.mode;
  const allowed = top.mode & (file.mode === '100755' ? 0o777 : 0o666);
  return kind === 'file' && nlink === 1 && size === file.size && (mode & 0o7777) === allowed;
}

/** Removes all but the files that can stay, and their folders. Returns git's name for each of those files, by path. */
function trim({ entries, skipped }: Spare, files: ReadonlyMap<string, TrackedFile>, top: Stats): Map<string, string> {
  for (const file of skipped) remove(file);
  const [kept, folders] = [new Map<string, string>(), new Set<string>()];
  // In reverse, what is in a folder comes before the folder.
  for (const entry of entries.toReversed()) {
    const { path } = entry;
    const file = files.get(path);
    if (file?.isShared && isAsNew(entry, top, file)) kept.set(path, file.id);
    if (kept.has(path) || folders.has(path)) folders.add(dirname(path));
    else remove(entry.file);
    if (folders.has(path) && !isAsNew(entry, top)) throw new Error(`The folder ${path} has another mode or owner.`);
  }
  return kept;
}

/** The trees are listed while git is busy, so that a second core is used. */
async function checkOutFrom(tree: string, expected: string, job: Checkout, io: Io): Promise<ReleaseEntry[]> {
  const { dir } = job;
  if (!lstatSync(tree).isDirectory()) throw new Error('The spare tree is not a folder.');
  await startCheckout(job, io);
  const [, files, spare] = await allInOrder([packCommit(job, io), readCommit(job, tree, io), renew(tree, expected)]);
  const kept = trim(spare, files, lstatSync(dir));
  const missing = [...files.keys()].filter((path) => !kept.has(path));
  for (const name of listDir(tree)) renameSync(join(tree, name), join(dir, name));
  await gitIn(dir, ['checkout-index', '--index', '-z', '--stdin'], { io, input: missing.join('\0') });

  const list = async (): Promise<ReleaseEntry[]> =>
    listTree(dir).map((entry) => Object.assign(entry, { blob: kept.get(entry.path) }));
  const [, , entries] = await allInOrder([
    // The index has no time for the kept files, so git reads each of them, and fails unless it is the commit's.
    gitIn(dir, ['-c', 'core.preloadIndex=false', 'update-index', '--really-refresh'], { io }),
    detachAt(job, io),
    list(),
  ]);
  return entries;
}

/** As `checkOut`, from the spare if there is one and nothing is in doubt. Then it also returns what `dir` holds. */
export async function checkOutRelease(job: Checkout, paths: Paths, io: Io): Promise<ReleaseEntry[] | undefined> {
  const tree = temporaryName(join(paths.releases, 'spare'));
  try {
    const [name] = listDir(paths.spare);
    if (name) {
      renameSync(join(paths.spare, name), tree);
      return await checkOutFrom(tree, name, job, io);
    }
  } catch (error) {
    io.signal.throwIfAborted();
    ignore(error);
  } finally {
    orUndefined(() => remove(tree));
  }
  await checkOut(job, io);
  return undefined;
}

/** What `dir` holds after more was put in it. A file that was not touched meanwhile is still known. */
export function listAgain(dir: string, earlier: readonly ReleaseEntry[] = []): ReleaseEntry[] {
  const known = new Map(earlier.map((entry) => [entry.path, entry]));
  return listTree(dir).map((entry) => {
    const was = known.get(entry.path);
    return Object.assign(entry, { blob: was?.ctimeMs === entry.ctimeMs ? was.blob : undefined });
  });
}
