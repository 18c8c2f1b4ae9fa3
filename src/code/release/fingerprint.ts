import { createHash, type Hash } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { chunksOf } from '../../system/files/files.js';
import type { TreeEntry } from '../../system/files/tree.js';
import { sha256 } from '../../system/hash.js';
import type { ObjectFormat } from '../git/git-dir.js';

export interface ReleaseEntry extends TreeEntry {
  /** git's name for the file's content, if that is known without reading it. */
  blob?: string;
}

/** Changes when anything in a checkout is added, removed or edited. No edit can keep a file's ctime. */
export function fingerprint(entries: readonly TreeEntry[]): string {
  const lines = entries.map(
    ({ path, kind, mode, size, ctimeMs }) => `${path}\0${mode}\0${kind === 'folder' ? '' : `${size} ${ctimeMs}`}\n`,
  );
  return sha256(lines.join(''));
}

/** Stricter: it also changes with a folder's owner, ACL or label, which the files that are made in it would inherit. */
export function seal(entries: readonly TreeEntry[]): string {
  return sha256(entries.map(({ path, mode, size, ctimeMs }) => `${path}\0${mode} ${size} ${ctimeMs}\n`).join(''));
}

export function hashFile(file: Buffer | string, hash: Hash): Hash {
  for (const part of chunksOf(file)) hash.update(part);
  return hash;
}

function blobOf({ blob, file, size }: ReleaseEntry, format: ObjectFormat): string {
  return blob ?? hashFile(file, createHash(format).update(`blob ${size}\0`)).digest('hex');
}

/**
 * Slower, but the same after a restore, a chown or a relabel, which change every ctime.
 * With `blobs`, a file counts by git's name for its content, so one whose name is known is not read.
 */
export function contentHash(entries: readonly ReleaseEntry[], blobs?: ObjectFormat): string {
  const hash = createHash('sha256');
  for (const entry of entries) {
    const { path, file, kind, mode, size } = entry;
    const blob = kind === 'file' && blobs ? blobOf(entry, blobs) : '';
    hash.update(`\0${path}\0${mode}\0${kind === 'folder' ? '' : size}\0${blob}`);
    if (kind === 'symlink') hash.update(readlinkSync(file));
    else if (kind === 'file' && !blobs) hashFile(file, hash);
  }
  return hash.digest('hex');
}
