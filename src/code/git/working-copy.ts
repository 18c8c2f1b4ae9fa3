import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Io } from '../../system/events.js';
import type { ExecResult } from '../../system/process/process.js';
import { clip } from '../../system/text/text.js';
import { gitEnvironment, tryGit } from './git.js';

/** A folder in somebody's checkout, and the top of that checkout. */
export interface WorkingCopy {
  top: string;
  dir: string;
}

export interface Head {
  commit?: string;
  branch?: string;
  subject?: string;
}

/** The checkout that `dir` lies in. One that a stranger has put above it, as anyone can in /tmp, does not count. */
export function workingCopyOf(dir: string): WorkingCopy | undefined {
  const owners = [0, process.getuid?.(), lstatSync(dir).uid];
  for (let top = dir; ; top = dirname(top)) {
    const found = lstatSync(join(top, '.git'), { throwIfNoEntry: false });
    if (found) return top === dir || owners.includes(found.uid) ? { top, dir } : undefined;
    if (top === dirname(top)) return undefined;
  }
}

/**
 * Runs git so that it writes nothing and starts none of the checkout's programs.
 * Naming the .git is what lets root read another user's checkout.
 */
function readOnlyGit({ top, dir }: WorkingCopy, args: readonly string[], io: Io): Promise<ExecResult> {
  // With no protocol allowed, a partial clone cannot go and fetch what it lacks.
  const env = { ...gitEnvironment(), GIT_OPTIONAL_LOCKS: '0', GIT_ALLOW_PROTOCOL: '' };
  return tryGit([`--git-dir=${join(top, '.git')}`, `--work-tree=${top}`, ...args], { io, env, cwd: dir });
}

const fieldsOf = ({ stdout }: ExecResult): string[] => stdout.split('\0').filter(Boolean);

/** What is tracked, or untracked and not ignored. A submodule or a nested repository is one name. */
export async function namesKnownToGit(copy: WorkingCopy, io: Io): Promise<{ names: string[] } | { error: string }> {
  const listed = await readOnlyGit(copy, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], io);
  return listed.ok ? { names: fieldsOf(listed).map((name) => name.replace(/\/$/, '')) } : { error: listed.stderr };
}

/** Empty if HEAD has no such file. */
export async function textInHead(copy: WorkingCopy, name: string, io: Io): Promise<string> {
  return (await readOnlyGit(copy, ['cat-file', 'blob', `HEAD:./${name}`], io)).stdout;
}

export async function headOf(copy: WorkingCopy, io: Io): Promise<Head> {
  const format = ['--no-show-signature', '--encoding=UTF-8', '--format=%H%x00%s%x00'];
  const [log, ref] = await Promise.all([
    readOnlyGit(copy, ['log', '-1', ...format, 'HEAD', '--'], io),
    readOnlyGit(copy, ['symbolic-ref', '--quiet', 'HEAD'], io),
  ]);
  const [commit, subject = ''] = log.ok ? log.stdout.split('\0') : [];
  const branch = /^refs\/heads\/(.+)/.exec(ref.stdout)?.[1];
  return commit ? { commit, branch, subject: clip(subject, 200) } : { branch };
}

/** The commit that a name stands for in the checkout, if it has that name. */
export async function commitInCopy(copy: WorkingCopy, name: string, io: Io): Promise<string | undefined> {
  const { ok, stdout } = await readOnlyGit(copy, ['rev-list', '-1', '--end-of-options', name, '--'], io);
  return ok ? stdout.trim() : undefined;
}

/**
 * Whether the folder differs from HEAD, leaving aside the files inside submodules. Where git cannot be sure without
 * running a filter, or has been told not to look, the answer is yes.
 */
export async function hasChanges(copy: WorkingCopy, io: Io): Promise<boolean> {
  const [config, index] = await Promise.all([
    readOnlyGit(copy, ['config', '-z', '--name-only', '--get-regexp', '^filter\\.'], io),
    readOnlyGit(copy, ['ls-files', '-z', '-v'], io),
  ]);
  const filters = fieldsOf(config);
  // -c cannot spell a name with "=", nor we one that is not UTF-8.
  if (filters.some((name) => /[=\uFFFD]/.test(name))) return true;
  if (fieldsOf(index).some((entry) => !entry.startsWith('H '))) return true;
  const unfiltered = filters.flatMap((name) => ['-c', `${name}=`]);
  const status = ['status', '--porcelain', '--no-renames', '--untracked-files=normal', '--ignore-submodules=dirty'];
  const { ok, stdout } = await readOnlyGit(copy, [...unfiltered, ...status, '--', '.'], io);
  return !ok || stdout !== '';
}
