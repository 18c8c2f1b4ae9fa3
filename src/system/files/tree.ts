import { everythingIn, type Found } from './files.js';

/** Something in a checkout, as `lstat` saw it. */
export interface TreeEntry {
  /** From the top of the checkout. */
  path: string;
  /** What to open it by. */
  file: Buffer | string;
  kind: 'file' | 'folder' | 'symlink' | 'other';
  mode: number;
  size: number;
  ctimeMs: number;
  uid: number;
  gid: number;
  nlink: number;
}

export function entryOf([path, stats, file]: Found): TreeEntry {
  const { mode, size, ctimeMs, uid, gid, nlink } = stats;
  const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'symlink' : 'other';
  return { path, file, kind, mode, size, ctimeMs, uid, gid, nlink };
}

/** So that one look at a large checkout can serve several questions. */
export function listTree(root: string): TreeEntry[] {
  return Array.from(everythingIn(root), entryOf);
}
