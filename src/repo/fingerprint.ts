import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, type Stats } from 'node:fs';

/** Calls `visit` with the relative path of everything in a checkout, apart from git's own folders. */
export function walk(root: string, visit: (path: string, stats: Stats) => void, prefix = ''): void {
  // Bytes, not text, since a name that is not UTF-8 would not survive the round trip.
  const full = (path: string): Buffer => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  for (const name of readdirSync(full(prefix), 'latin1').sort()) {
    if (name === '.git') continue;
    const stats = lstatSync(full(prefix + name));
    visit(Buffer.from(prefix + name, 'latin1').toString(), stats);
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
