import { createHash, type Hash } from 'node:crypto';
import { closeSync, openSync, readlinkSync, readSync } from 'node:fs';
import { walk } from '../../system/files/files.js';

/** Changes when anything in a checkout is added, removed or edited. No edit can keep a file's ctime. */
export function fingerprint(root: string): string {
  const hash = createHash('sha256');
  walk(root, (path, stats) => {
    hash.update(`${path}\0${stats.mode}\0${stats.isDirectory() ? '' : `${stats.size} ${stats.ctimeMs}`}\n`);
  });
  return hash.digest('hex');
}

const chunk = Buffer.allocUnsafe(256 * 1024);

export function hashFile(file: Buffer | string, hash: Hash): void {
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
