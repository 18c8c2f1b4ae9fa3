import { dpkgHint } from '../../system/dpkg.js';
import type { Io } from '../../system/events.js';
import { diskFault, Failure } from '../../system/failure.js';
import { childEnvironment, which } from '../../system/process/environment.js';
import { exec } from '../../system/process/process.js';
import { lastLines } from '../../system/text/text.js';

export interface PackageManager {
  name: 'apt' | 'dnf';
  /** Brings the package lists up to date, and says which of `names` can be installed. */
  offered(names: readonly string[], io: Io): Promise<Offer>;
  /** The packages that one needs directly. */
  needs(name: string, io: Io): Promise<string[]>;
  install(names: readonly string[], io: Io): Promise<void>;
  /** The name of the package in a file. Undefined if it holds none. */
  nameIn(path: string, io: Io): Promise<string | undefined>;
  has(name: string, io: Io): Promise<boolean>;
  /** It reads no package source, and fails if another package needs this one. */
  remove(name: string, io: Io): Promise<void>;
}

export interface Offer {
  /** The version of each package that can be installed. */
  versions: Map<string, string>;
  /** Why the lists may be incomplete. One dead repository matters only if a package cannot be found. */
  updateFailure?: Failure;
}

const LOCKED =
  /could not get lock|unable to (acquire|lock)|already locked|failed to obtain .{0,80}lock|waiting for process/i;
const UNREACHABLE =
  /temporary failure|could(n't| not) (resolve|connect)|unable to connect|connection (failed|refused|reset|timed out)|unreachable|timeout was reached| 50[234] /i;

/** Seconds with no output, after which a package manager counts as hung. */
export const STALL = 900;

function failureOf(command: string, output: string, locked: boolean): Failure {
  const message = `${command} failed: ${lastLines(output)}`;
  if (locked || UNREACHABLE.test(output)) {
    const hint = locked ? 'Another package job holds the lock.' : 'Check that this machine can reach its mirror.';
    return new Failure('apply', message, { kind: 'outage', hint });
  }
  const hint = dpkgHint(output) ?? 'Fix that, or install the packages yourself, and run this again.';
  return new Failure('apply', message, diskFault(output) ?? { hint });
}

async function call(
  program: string,
  args: readonly string[],
  io: Io,
): Promise<{ stdout: string; stderr: string; failure?: Failure; locked?: boolean }> {
  // The patterns above are English.
  const env = { ...childEnvironment(), LC_ALL: 'C', DEBIAN_FRONTEND: 'noninteractive' };
  const { ok, limit, code, stdout, stderr } = await exec(program, args, { env, signal: io.signal, idleTimeout: STALL });
  io.emit('debug', `${program} ${args.join(' ')}\n${stdout}${stderr}`);
  const command = `${program} ${args[0]}`;
  if (limit) return { stdout, stderr, failure: failureOf(command, `it printed nothing for ${STALL} s.`, false) };
  // apt-get update exits 0 when it cannot reach a mirror.
  if (ok && !/^W: Failed to fetch/m.test(stderr)) return { stdout, stderr };
  const output = stderr.trim() || stdout.trim() || `exit code ${code}`;
  const locked = LOCKED.test(output);
  return { stdout, stderr, locked, failure: failureOf(command, output, locked) };
}

async function callOrThrow(program: string, args: readonly string[], io: Io): Promise<string> {
  const { stdout, failure } = await call(program, args, io);
  if (failure) throw failure;
  return stdout;
}

async function answerOf(program: string, args: readonly string[], io: Io): Promise<string | undefined> {
  const { stdout, failure } = await call(program, args, io);
  return failure ? undefined : stdout.trim();
}

function versionsIn(listing: string, pattern: RegExp): Map<string, string> {
  return new Map([...listing.matchAll(pattern)].map(([, name = '', version = '']) => [name, version]));
}

const apt: PackageManager = {
  name: 'apt',
  async offered(names, io) {
    const { failure, locked } = await call('apt-get', ['update', '-q'], io);
    // Whoever holds the lock may be half way through the lists.
    if (locked) throw failure;
    const policy = await callOrThrow('apt-cache', ['policy', ...names], io);
    return { versions: versionsIn(policy, /^(\S+):\n.*\n\s+Candidate: (?:\d+:)?(\d\S*)/gm), updateFailure: failure };
  },
  async needs(name, io) {
    return (await callOrThrow('apt-cache', ['depends', name], io)).match(/(?<=Depends: )\S+/g) ?? [];
  },
  async install(names, io) {
    const keepConfig = ['-o', 'Dpkg::Options::=--force-confdef', '-o', 'Dpkg::Options::=--force-confold'];
    await callOrThrow(
      'apt-get',
      ['install', '-qy', '--no-install-recommends', '--no-remove', ...keepConfig, ...names],
      io,
    );
  },
  nameIn: (path, io) => answerOf('dpkg-deb', ['--field', path, 'Package'], io),
  async has(name, io) {
    return /^Status: \S+ \S+ (?!not-installed)/m.test((await answerOf('dpkg-query', ['--status', name], io)) ?? '');
  },
  async remove(name, io) {
    await callOrThrow('dpkg', ['--purge', name], io);
  },
};

/** Left to itself, dnf waits for a lock for ever. */
const DNF_FLAGS = ['-y', '--setopt=exit_on_lock=True'];

/** In dnf 4's words, and in dnf 5's. */
const SKIPPED = /^Ignoring repositories:|Usable URL not found|Cannot download repomd/m;

const dnf: PackageManager = {
  name: 'dnf',
  async offered(names, io) {
    const query = ['repoquery', ...DNF_FLAGS, '--latest-limit=1', '--queryformat=%{name} %{version}\n', ...names];
    const { stdout, stderr, failure } = await call('dnf', query, io);
    if (failure) throw failure;
    // With skip_if_unavailable, as on Fedora, dnf goes on without a repository that it cannot read.
    const updateFailure = SKIPPED.test(stderr) ? failureOf('dnf repoquery', stderr, false) : undefined;
    return { versions: versionsIn(stdout, /^(\S+) (\d\S*)$/gm), updateFailure };
  },
  async needs(name, io) {
    return (await callOrThrow('dnf', ['repoquery', ...DNF_FLAGS, '--requires', name], io)).match(/^\S+/gm) ?? [];
  },
  async install(names, io) {
    await callOrThrow('dnf', ['install', ...DNF_FLAGS, '--setopt=install_weak_deps=False', ...names], io);
  },
  nameIn: (path, io) => answerOf('rpm', ['--query', '--nomanifest', '--queryformat=%{name}', '--package', path], io),
  has: async (name, io) => (await answerOf('rpm', ['--query', name], io)) !== undefined,
  async remove(name, io) {
    await callOrThrow('rpm', ['--erase', name], io);
  },
};

export function packageManager(): PackageManager | undefined {
  if (which('apt-get')) return apt;
  return which('dnf') ? dnf : undefined;
}
