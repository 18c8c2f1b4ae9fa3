import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { EXIT, Failure, usage } from '../failure.js';
import { shellQuote } from '../process/shell.js';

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

/** Whoever ran sudo is root already. */
const sudoer = (): number[] => (process.env.SUDO_UID ? [Number(process.env.SUDO_UID)] : []);

function refusalUnlessOwnedBy(others: readonly number[], path: string, what: string): Failure | undefined {
  const trusted = [0, process.getuid?.(), ...others];
  const existing = withParents(resolve(path)).filter((each) => existsSync(each));
  const real = withParents(realpathSync(existing[0] ?? '/'));
  const target = existing[0] === resolve(path) ? real[0] : undefined;
  for (const each of new Set([...real, ...existing])) {
    const stats = lstatSync(each);
    const where = each === target ? `${what} ${path}` : `${each}, above ${what.toLowerCase()} ${path},`;
    if (stats.isCharacterDevice()) throw usage(`${where} is a device.`, 'Give another path.');
    if (!trusted.includes(stats.uid)) {
      const fix = `chown ${isRoot() ? 'root' : process.getuid?.()} ${shellQuote(each)}`;
      return usage(`${where} belongs to another user (uid ${stats.uid}).`, `Use another place, or run: ${fix}`);
    }
    // In a sticky folder such as /tmp, others cannot replace what is ours.
    const guarded = stats.isSymbolicLink() || (each !== target && (stats.mode & 0o1000) !== 0);
    if (!guarded && (stats.mode & 0o022) !== 0) {
      return usage(`${where} is writable by other users.`, `Run: chmod go-w ${shellQuote(each)}`);
    }
  }
  return undefined;
}

/** Why a path is not safe, if a user other than ourselves or `alsoTrusted` could change it. */
export function ownershipRefusal(path: string, what: string, alsoTrusted: readonly number[] = []): Failure | undefined {
  return refusalUnlessOwnedBy([...sudoer(), ...alsoTrusted], path, what);
}

/**
 * Refuses a path that another user could change, directly or by swapping a folder above it:
 * whoever can do that chooses the code that papply runs.
 */
export function assertOnlyOurs(path: string, what: string): void {
  const refusal = ownershipRefusal(path, what);
  if (refusal) throw refusal;
}

/** What a run without sudo would say of a path that passes only because it belongs to whoever ran sudo. */
export function refusalWithoutSudo(path: string, what: string): Failure | undefined {
  if (sudoer().length === 0 || ownershipRefusal(path, what)) return undefined;
  return refusalUnlessOwnedBy([], path, what);
}
