import { createHash, type Hash } from 'node:crypto';
import { closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync, type Stats } from 'node:fs';

/** Calls `visit` with the relative path of everything in a checkout, apart from git's own folders and Python's caches. */
export function walk(root: string, visit: (path: string, stats: Stats, file: Buffer) => void, prefix = ''): void {
  // Bytes, not text, since a name that is not UTF-8 would not survive the round trip.
  const full = (path: string): Buffer => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  for (const name of readdirSync(full(prefix), 'latin1').sort()) {
    if (name === '.git' || name === '__pycache__') continue;
    const stats = lstatSync(full(prefix + name));
    visit(Buffer.from(prefix + name, 'latin1').toString(), stats, full(prefix + name));
    if (stats.isDirectory()) walk(root, visit, `${prefix}${name}/`);
  }
}

/** Changes when anything in a checkout is added, removed or edited. No edit can keep a file's ctime. */
export function fingerprint(root: string): string {
  const hash = createHash('sha256');
  walk(root, (path, stats) => {
    hash.update(`${path}\0${stats.mode}\0${stats.isDirectory() ? '' : `${stats.size} ${stats.ctimeMs}`}\n`);
  });
  return hash.digest('hex');
}

const chunk = Buffer.allocUnsafe(256 * 1024);

function hashFile(file: Buffer, hash: Hash): void {
  const fd = openSync(file, 'r');
  try {
    for (let size = readSync(fd, chunk); size > 0; size = readSync(fd, chunk)) hash.update(chunk.subarray(0, size));
  } finally {
    closeSync(fd);
  }
}

/** Slower, but the same after a restore, a chown or a relabel, which change every ctime. */
export function contentHash(root: string): string {
  const hash = createHash('sha256');
  walk(root, (path, stats, file) => {
    hash.update(`\0${path}\0${stats.mode}\0${stats.isDirectory() ? '' : stats.size}\0`);
    if (stats.isSymbolicLink()) hash.update(readlinkSync(file));
    else if (stats.isFile()) hashFile(file, hash);
  });
  return hash.digest('hex');
}
