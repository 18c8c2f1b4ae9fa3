// The tree of the last release that was pruned is the spare. The next checkout takes from it the files that have not changed.
import { lstatSync, lutimesSync, renameSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Paths } from '../../state/paths.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { ensureDir, everythingIn, listDir, remove } from '../../system/files/files.js';
import { entryOf, listTree, type TreeEntry } from '../../system/files/tree.js';
import { allInOrder } from '../../system/settle.js';
import { type Checkout, checkOut, gitIn, startCheckout } from '../git/checkout.js';
import { detachAt, packCommit, readCommit, type TrackedFile } from '../git/checkout-steps.js';
import { fingerprint, type ReleaseEntry } from './fingerprint.js';

/** A tree that is as it was made. */
export interface Spare {
  dir: string;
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

/** Pauses now and then, so that git's commands go on meanwhile. */
async function eachInTurn<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    if (count++ % 200 === 0) await setImmediate();
    work(item);
  }
}

/** Undefined if there is none, or it was changed. It only reads, and never throws. */
export async function findSpare(paths: Paths): Promise<Spare | undefined> {
  try {
    const [name] = listDir(paths.spare);
    if (!name || !lstatSync(join(paths.spare, name)).isDirectory()) return undefined;
    const spare: Spare = { dir: join(paths.spare, name), entries: [], skipped: [] };
    await eachInTurn(everythingIn(spare.dir, spare.skipped), (found) => spare.entries.push(entryOf(found)));
    return fingerprint(spare.entries) === name ? spare : undefined;
  } catch (error) {
    return ignore(error);
  }
}

/** Gives a tree the time of a new checkout, which Puppet's `checksum => mtime` goes by. */
function touch({ entries }: Spare): Promise<void> {
  // git does not trust its index for a file from the same second, and would read them all at each command.
  const now = Math.floor(Date.now() / 1000) - 0.001;
  // A file with a second link may be another release's too.
  return eachInTurn(
    entries,
    ({ file, kind, nlink }) => (kind === 'folder' || nlink === 1) && lutimesSync(file, now, now),
  );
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

async function checkOutFrom(spare: Spare, job: Checkout, io: Io): Promise<ReleaseEntry[]> {
  const { dir } = job;
  await startCheckout(job, io);
  const [, files] = await allInOrder([packCommit(job, io), readCommit(job, spare.dir, io), touch(spare)]);
  const kept = trim(spare, files, lstatSync(dir));
  for (const name of listDir(spare.dir)) renameSync(join(spare.dir, name), join(dir, name));
  const missing = [...files.keys()].filter((path) => !kept.has(path));
  await gitIn(dir, ['checkout-index', '--index', '-z', '--stdin'], { io, input: missing.join('\0') });

  const entries: ReleaseEntry[] = [];
  await allInOrder([
    // The index has no time for the kept files, so git reads each of them, and fails unless it is the commit's.
    gitIn(dir, ['-c', 'core.preloadIndex=false', 'update-index', '--really-refresh'], { io }),
    detachAt(job, io),
    eachInTurn(everythingIn(dir), (found) => entries.push(Object.assign(entryOf(found), { blob: kept.get(found[0]) }))),
  ]);
  const stray = entries.find(({ path, kind }) => kind !== 'folder' && !files.has(path));
  if (stray) throw new Error(`${stray.path} is not in the commit.`);
  return entries;
}

/** As `checkOut`, from the spare if there is one and nothing is in doubt. Then it also returns what `dir` holds. */
export async function checkOutRelease(
  job: Checkout,
  spare: Spare | undefined,
  { paths, io }: { paths: Paths; io: Io },
): Promise<ReleaseEntry[] | undefined> {
  const entries = spare && (await checkOutFrom(spare, job, io).catch(ignore));
  io.signal.throwIfAborted();
  // A fresh checkout may need its room.
  orUndefined(() => remove(paths.spare));
  if (!entries) await checkOut(job, io);
  return entries;
}

/** What `dir` holds after more was put in it. A file that was not touched meanwhile is still known. */
export function listAgain(dir: string, earlier: readonly ReleaseEntry[] = []): ReleaseEntry[] {
  const known = new Map(earlier.map((entry) => [entry.path, entry]));
  return listTree(dir).map((entry) => {
    const was = known.get(entry.path);
    return Object.assign(entry, { blob: was?.ctimeMs === entry.ctimeMs ? was.blob : undefined });
  });
}
