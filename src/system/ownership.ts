import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { EXIT, Failure, usage } from './failure.js';
import { shellQuote } from './shell.js';

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

export function requireRoot(options: { rootless: boolean }): void {
  if (options.rootless || isRoot()) return;
  throw new Failure('settings', 'papply must run as root to manage this machine.', {
    hint: 'Run it with sudo, or add --rootless to manage only what your own user can.',
    exitCode: EXIT.notRoot,
  });
}

function withParents(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...withParents(dirname(path))];
}

/**
 * Refuses a path that another user could change, directly or by swapping a folder above it:
 * whoever can do that chooses the code that papply runs.
 */
export function assertOnlyOurs(path: string, what: string): void {
  // Whoever ran sudo is root already.
  const trusted = [0, process.getuid?.(), Number(process.env.SUDO_UID)];
  const existing = withParents(resolve(path)).filter((each) => existsSync(each));
  const real = withParents(realpathSync(existing[0] ?? '/'));
  const target = existing[0] === resolve(path) ? real[0] : undefined;
  for (const each of new Set([...real, ...existing])) {
    const stats = lstatSync(each);
    const where = each === target ? `${what} ${path}` : `${each}, above ${what.toLowerCase()} ${path},`;
    if (!trusted.includes(stats.uid)) {
      const cure = `chown ${isRoot() ? 'root' : process.getuid?.()} ${shellQuote(each)}`;
      throw usage(`${where} belongs to another user (uid ${stats.uid}).`, `Use another place, or run: ${cure}`);
    }
    // In a sticky folder such as /tmp, others cannot replace what is ours.
    const guarded = stats.isSymbolicLink() || (each !== target && (stats.mode & 0o1000) !== 0);
    if (!guarded && (stats.mode & 0o022) !== 0) {
      throw usage(`${where} is writable by other users.`, `Run: chmod go-w ${shellQuote(each)}`);
    }
  }
}
