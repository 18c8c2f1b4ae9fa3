import { createHash } from 'node:crypto';
import { lstatSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { SnapshotFacts } from '../../contract/folder.js';
import { leadsOut } from '../../puppet/environment-conf.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { errorCode, Failure } from '../../system/failure.js';
import { remove, statIfExists } from '../../system/files/files.js';
import { isRoot, ownershipRefusal } from '../../system/files/ownership.js';
import { shellQuote } from '../../system/process/shell.js';
import { someOf } from '../../system/text/text.js';
import { sleep } from '../../system/time/duration.js';
import { hashFile } from '../release/fingerprint.js';
import { copyFiles, type FolderOptions, foldersOf, listFolder } from './folder-files.js';
import { staleModules } from './stale-modules.js';

const MAX_TRIES = 4;
const SECONDS_BETWEEN = 0.5;

export interface ScanOptions extends FolderOptions {
  dir: string;
  /** Root runs what is there with nobody watching, so no other user may be able to change it. */
  unattended?: boolean;
}

/** A folder at one moment. */
export interface FolderScan extends SnapshotFacts {
  root: string;
  /** All that a snapshot holds, which includes `ignoredModules`. */
  files: string[];
  ignoredModules: string[];
}

function nameOfContent(root: string, files: readonly string[]): string {
  const hash = createHash('sha256');
  for (const file of files) {
    const path = join(root, file);
    const stats = lstatSync(path);
    if (stats.isFile()) hashFile(path, hash.update(`\0${file}\0${stats.mode & 0o100} ${stats.size}\0`));
    else hash.update(`\0${file}\0${stats.isSymbolicLink() ? `link ${readlinkSync(path)}` : 'folder'}`);
  }
  return `snapshot-${hash.digest('hex').slice(0, 12)}`;
}

function isOpenToOthers(stats: Stats): boolean {
  return !stats.isSymbolicLink() && (![0, process.getuid?.()].includes(stats.uid) || (stats.mode & 0o022) !== 0);
}

/** One command for the whole folder, or the next run would refuse the next file in it. */
function withRecursiveFix(refusal: Failure, root: string): Failure {
  const [owner, all] = [isRoot() ? 'root' : process.getuid?.(), shellQuote(root)];
  return refusal.with({ hint: `Run: chown -R ${owner} ${all}; chmod -R go-w ${all}` });
}

function refuseOthersFolder(dir: string): void {
  const refusal = ownershipRefusal(dir, 'The folder');
  if (!refusal) return;
  const stats = statIfExists(dir);
  throw unsafe(stats?.isDirectory() && isOpenToOthers(stats) ? withRecursiveFix(refusal, realpathSync(dir)) : refusal);
}

function refuseOthersFiles(root: string, files: readonly string[]): void {
  for (const path of [...foldersOf(files), ...files].map((file) => join(root, file))) {
    const refusal = isOpenToOthers(lstatSync(path)) && ownershipRefusal(path, 'The path');
    if (refusal) throw unsafe(withRecursiveFix(refusal, root));
  }
}

function unsafe({ message, hint }: Failure): Failure {
  return new Failure('verify', `${message} Whoever can change it chooses what scheduled runs apply.`, { hint });
}

async function scanOnce(options: ScanOptions, io: Io): Promise<FolderScan> {
  const { dir, unattended } = options;
  if (unattended) refuseOthersFolder(dir);
  const { root, commit, branch, subject = '', dirty, ignoredModules, ...listing } = await listFolder(dir, options, io);
  const files = [...listing.files, ...ignoredModules];
  if (unattended) refuseOthersFiles(root, files);
  const folder = { path: dir, commit, branch, dirty };
  return { root, files, ignoredModules, name: nameOfContent(root, files), subject, folder };
}

/** Repeats `attempt` while it gives nothing, or finds a file gone. */
async function retryWhileChanging<T>(dir: string, io: Io, attempt: () => Promise<T | undefined>): Promise<T> {
  for (let tries = 1; ; tries++) {
    const result = await attempt().catch((error: unknown) => {
      if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') throw error;
      return ignore(error);
    });
    if (result) return result;
    if (tries === MAX_TRIES) {
      throw new Failure('fetch', `${dir} keeps changing while it is read.`, {
        hint: 'Try again once it stops. If a file there always changes, such as a log, move it or have git ignore it.',
      });
    }
    await sleep(SECONDS_BETWEEN, io.signal);
  }
}

/** Reads a folder, and names its content. */
export function scanFolder(options: ScanOptions, io: Io): Promise<FolderScan> {
  return retryWhileChanging(options.dir, io, () => scanOnce(options, io));
}

function linksThatLeadOut({ root, files }: FolderScan): string[] {
  return files.filter((file) => {
    if (!lstatSync(join(root, file)).isSymbolicLink()) return false;
    const target = readlinkSync(join(root, file));
    return isAbsolute(target) || leadsOut(root, join(dirname(file), target));
  });
}

async function warnOfGaps(scan: FolderScan, io: Io): Promise<void> {
  const links = linksThatLeadOut(scan);
  if (links.length > 0) io.emit('warning', `These symlinks lead out of the snapshot: ${someOf(links)}.`);
  const stale = await staleModules(scan, io);
  if (stale.length > 0) {
    const what = `The Puppetfile asks for other versions of ${someOf(stale)}.`;
    io.emit('warning', `${what}\nThe installed versions are used. To update them, run "r10k puppetfile install".`);
  }
}

/** Copies a folder as it was at one moment, which is that of `first` unless it has changed since. */
export function takeSnapshot(first: FolderScan, options: ScanOptions, into: string, io: Io): Promise<FolderScan> {
  // The first scan has given the warnings.
  const quiet: Io = { ...io, emit: (_, text) => io.emit('debug', text) };
  let known: FolderScan | undefined = first;
  return retryWhileChanging(options.dir, io, async () => {
    const before = known ?? (await scanOnce(options, quiet));
    known = undefined;
    remove(into);
    copyFiles(before.root, before.files, into);
    const after = await scanOnce(options, quiet);
    if (after.name !== before.name) return undefined;
    await warnOfGaps(after, io);
    return after;
  });
}
