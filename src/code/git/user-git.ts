import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { ensureDir, remove } from '../../system/files/files.js';
import type { Environment } from '../../system/process/environment.js';
import type { ExecResult } from '../../system/process/process.js';
import { lastLines, shortCommit } from '../../system/text/text.js';
import { inheritedGitEnvironment, tryGit } from './git.js';

/** The user's own git, with their filters, so that a commit's files come out as those of their working copy did. */
export function userGit(top: string, args: readonly string[], io: Io, more: Environment = {}): Promise<ExecResult> {
  const env = {
    ...inheritedGitEnvironment(),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    LANGUAGE: 'en',
    ...more,
  };
  return tryGit(args, { io, cwd: top, env });
}

/** What git prints, or undefined if it says no. */
export async function queryUserGit(top: string, args: readonly string[], io: Io): Promise<string | undefined> {
  const { ok, stdout } = await userGit(top, args, io);
  return ok ? stdout.trimEnd() : undefined;
}

export async function commitNamed(top: string, name: string, io: Io): Promise<string | undefined> {
  if (name.startsWith('-')) return undefined;
  return queryUserGit(top, ['rev-parse', '--quiet', '--verify', `${name}^{commit}`], io);
}

async function exportSubmodule(top: string, path: string, commit: string, into: string, io: Io): Promise<void> {
  const inner = join(top, path);
  if (!existsSync(join(inner, '.git'))) {
    const hint = 'Run "git submodule update --init --recursive".';
    io.emit('warning', `The submodule ${path} is left out, since it is not checked out. ${hint}`);
  } else if (await commitNamed(inner, commit, io)) {
    await exportCommit(inner, commit, join(into, path), io);
  } else {
    throw new Failure('fetch', `The submodule ${path} lacks the commit ${shortCommit(commit)}.`, {
      hint: `Fetch it: git -C ${path} fetch origin ${commit}`,
    });
  }
}

/** Writes a commit's files, and those of its submodules, into a new folder. The checkout at `top` is only read. */
export async function exportCommit(top: string, commit: string, into: string, io: Io): Promise<void> {
  const index = `${ensureDir(into, 0o755)}.index`;
  const run = async (...args: string[]): Promise<string> => {
    const plain = ['core.sparseCheckout', 'core.splitIndex', 'index.sparse'].flatMap((name) => ['-c', `${name}=false`]);
    const { ok, stdout, stderr } = await userGit(top, [...plain, `--work-tree=${into}`, ...args], io, {
      GIT_INDEX_FILE: index,
    });
    if (ok) return stdout;
    throw new Failure('release', `git could not check out ${shortCommit(commit)}: ${lastLines(stderr)}`, {
      hint: `Check that "git checkout ${shortCommit(commit)}" would work in ${top}.`,
    });
  };
  await run('read-tree', commit);
  await run('checkout-index', '--all');
  const listing = await run('ls-files', '--stage', '-z');
  remove(index);
  for (const entry of listing.split('\0')) {
    const [, inner, path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    if (inner && path) await exportSubmodule(top, path, inner, into, io);
  }
}
