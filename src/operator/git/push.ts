import { accessSync, constants } from 'node:fs';
import { join, resolve } from 'node:path';
import { outageIn } from '../../code/git/errors.js';
import { Failure, reasonOf } from '../../system/failure.js';
import { statIfExists } from '../../system/files/files.js';
import type { ExecResult } from '../../system/process/process.js';
import { errorOf, type OperatorGit } from './operator-git.js';

interface Branch {
  name: string;
  tip: string;
}

function push(git: OperatorGit, branch: string, commit: string, ...flags: string[]): Promise<ExecResult> {
  const plain = ['--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
  return git.run('push', ...flags, ...plain, 'origin', `${commit}:refs/heads/${branch}`);
}

function failureOf(result: ExecResult, title: string, ifRefused: string): Failure {
  const reason = errorOf(result).replace(/\n?^(To |error: failed to push some refs).*/gm, '');
  const outage = !reason.includes('rejected]') && Boolean(result.limit || outageIn(reason));
  return new Failure('fetch', `${title}\n${reason.trim()}`, {
    hint: outage ? 'Check that the git server is up, and run this again.' : ifRefused,
    kind: outage ? 'outage' : 'other',
  });
}

/** Never forced, so the server refuses it unless the branch loses nothing. Returns why it failed, if it did. */
export async function pushTo(git: OperatorGit, branch: string, commit: string): Promise<Failure | undefined> {
  const result = await push(git, branch, commit, '--progress');
  const hint = `Let this account push to ${branch}. If the branch is protected, allow it there. It does not need to force-push.`;
  return result.ok ? undefined : failureOf(result, `The push to ${branch} failed:`, hint);
}

const isFolder = (path: string): boolean => statIfExists(path)?.isDirectory() === true;

/** The folders that a push writes to, if the repository is on this machine. git tries the same endings. */
function foldersWritten(address: string, cwd: string): string[] {
  const path = address.replace(/^file:\/\//, '');
  if (/^[^/]*:/.test(path)) return [];
  const candidates = ['/.git', '', '.git/.git', '.git'].map((ending) => resolve(cwd, path) + ending);
  const gitDir = candidates.find((each) => isFolder(join(each, 'objects')));
  return gitDir ? ['objects', 'refs/heads', 'reftable'].map((name) => join(gitDir, name)).filter(isFolder) : [];
}

/** A dry run logs in as a push does, and sends nothing. So no hook runs, and git tries no folder. */
async function tryPush(git: OperatorGit, { name, tip }: Branch): Promise<Failure | undefined> {
  const title = `A push to ${name} would fail:`;
  const result = await push(git, name, tip, '--dry-run', '--porcelain');
  // "!" says that the server let it in, and that the branch has moved since it was fetched.
  if (!result.ok && !/^!\t/m.test(result.stdout))
    return failureOf(result, title, 'Use a key or a token that may write to the repository, and needs no prompt.');
  const addresses = [...result.stdout.matchAll(/^To (.+)/gm)].map(([, address = '']) => address);
  for (const folder of addresses.flatMap((address) => foldersWritten(address, git.cwd))) {
    try {
      accessSync(folder, constants.W_OK);
    } catch (error) {
      return new Failure('fetch', `${title}\n${folder} cannot be written: ${reasonOf(error)}.`, {
        hint: 'Run this as a user who may write to the repository.',
      });
    }
  }
  return undefined;
}

const answers = new WeakMap<OperatorGit, Map<string, Failure | undefined>>();

/**
 * Why a push to a fetched branch would fail, as far as that can be known without one. It changes nothing on the server.
 * Each branch is asked about once, unless the answer was an outage.
 */
export async function mayPush(git: OperatorGit, branch: Branch): Promise<Failure | undefined> {
  const known = answers.get(git) ?? new Map<string, Failure | undefined>();
  answers.set(git, known);
  if (known.has(branch.name)) return known.get(branch.name);
  const failure = await tryPush(git, branch);
  if (failure?.kind !== 'outage') known.set(branch.name, failure);
  return failure;
}
