// The tree of the last release that was pruned is the spare. The next checkout takes from it the files that have not changed.
import { lstatSync, lutimesSync, renameSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Paths } from '../../state/paths.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { ensureDir, listDir, remove, temporaryName } from '../../system/files/files.js';
import { listTree, type TreeEntry } from '../../system/files/tree.js';
import { allInOrder } from '../../system/settle.js';
import { type Blob, blobsOf, convertedAmong } from '../git/blobs.js';
import { checkOut, copyCommit, finishCheckout, gitIn, startCheckout } from '../git/checkout.js';
import { fingerprint, type ReleaseEntry } from './fingerprint.js';

interface Checkout {
  /** A repository on this machine that has the commit. */
  source: string;
  commit: string;
  dir: string;
}

/** The spare is named by its fingerprint. If it cannot be kept, `dir` stays where it is. */
export function keepAsSpare(dir: string, name: string, { spare }: Paths): void {
  orUndefined(() => {
    remove(spare);
    renameSync(dir, join(ensureDir(spare), name));
  });
}

/** Lists a tree that is as it was made, and gives it the time of a new checkout, which `checksum => mtime` goes by. */
async function renew(tree: string, expected: string): Promise<{ entries: TreeEntry[]; skipped: (Buffer | string)[] }> {
  const skipped: (Buffer | string)[] = [];
  const entries = listTree(tree, (file) => skipped.push(file));
  if (fingerprint(entries) !== expected) throw new Error('The spare tree was changed.');
  // git does not trust its index for a file from the same second, and would read them all at each command.
  const now = Math.floor(Date.now() / 1000) - 0.001;
  // A file with a second link may be another release's too.
  for (const { file, kind, nlink } of entries) if (kind === 'folder' || nlink === 1) lutimesSync(file, now, now);
  return { entries, skipped };
}

/** Whether it has the mode and owner that git would give it in the new folder `top`, and no other name. */
function isAsNew({ kind, mode, uid, gid, nlink }: TreeEntry, top: Stats, blob?: Blob): boolean {
  if (uid !== top.uid || gid !== top.gid) return false;
  if (!blob) return mode === top.mode;
  return kind === 'file' && nlink === 1 && (mode & 0o7777) === (top.mode & (blob.mode === '100755' ? 0o777 : 0o666));
}

/** The files that the old commit and the new one share, and that git would write just as it stores them. */
async function unchangedFiles(
  entries: readonly TreeEntry[],
  before: ReadonlyMap<string, Blob>,
  { commit, dir }: Checkout,
  io: Io,
): Promise<Map<string, Blob>> {
  const [after] = await allInOrder([blobsOf(commit, dir, io), gitIn(dir, ['read-tree', commit], io)]);
  const top = lstatSync(dir);
  const kept = new Map<string, Blob>();
  for (const entry of entries) {
    const blob = after.get(entry.path);
    if (blob && blob.id === before.get(entry.path)?.id && blob.size === entry.size && isAsNew(entry, top, blob))
      kept.set(entry.path, blob);
  }
  for (const path of await convertedAmong([...kept.keys()], dir, io)) kept.delete(path);
  return kept;
}

/** Removes all but `kept`, and the folders that those are in. */
function trim(entries: readonly TreeEntry[], kept: ReadonlyMap<string, Blob>, top: Stats): void {
  const needed = new Set<string>();
  // In reverse, what is in a folder comes before the folder.
  for (const entry of entries.toReversed()) {
    if (kept.has(entry.path) || needed.has(entry.path)) needed.add(dirname(entry.path));
    else remove(entry.file);
    if (needed.has(entry.path) && !isAsNew(entry, top)) throw new Error(`${entry.path} is not as git makes a folder.`);
  }
}

/** Each `work` is done here while git is busy, so that a second core is used. */
async function checkOutFrom(tree: string, expected: string, job: Checkout, io: Io): Promise<ReleaseEntry[]> {
  const { source, commit, dir } = job;
  if (!lstatSync(tree).isDirectory()) throw new Error('The spare tree is not a folder.');
  await startCheckout(commit, dir, io);
  const [, before, { entries, skipped }] = await allInOrder([
    copyCommit(source, commit, dir, io),
    blobsOf('HEAD', tree, io),
    renew(tree, expected),
  ]);
  const kept = await unchangedFiles(entries, before, job, io);
  for (const file of skipped) remove(file);
  trim(entries, kept, lstatSync(dir));
  for (const name of listDir(tree)) renameSync(join(tree, name), join(dir, name));

  remove(join(dir, '.git/index'));
  const index = [...kept].map(([path, { mode, id }]) => `${mode} ${id}\t${path}\0`).join('');
  await gitIn(dir, ['update-index', '-z', '--index-info'], io, index);
  await finishCheckout(commit, dir, io);
  // The index knows no time for the kept files, so git reads each of them, and fails unless it is the commit's.
  const proof = gitIn(dir, ['-c', 'core.preloadIndex=false', 'update-index', '--really-refresh'], io);
  const list = async (): Promise<ReleaseEntry[]> =>
    listTree(dir).map((entry) => Object.assign(entry, { blob: kept.get(entry.path)?.id }));
  const [, listed] = await allInOrder([proof, list()]);
  return listed;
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
  await checkOut(job.source, job.commit, job.dir, io);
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
