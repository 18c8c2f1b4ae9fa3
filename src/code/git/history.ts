import type { History } from '../../rules/bad-change.js';
import { Failure } from '../../system/failure.js';
import type { ExecResult } from '../../system/process/process.js';
import { lastLines } from '../../system/text/text.js';
import { looksLikeCommit } from './refs.js';

const fieldsIn = (output: string): string[] => output.split('\0').filter(Boolean);

/** Only git's plumbing is used, which no setting changes. It needs commits and trees, and no file's content. */
export function historyIn(run: (args: string[], input?: string) => Promise<ExecResult>): History {
  /** git says no with the exit code 1. Any other failure must not pass for an answer. */
  const ask = async (args: string[], input?: string): Promise<string | undefined> => {
    const { ok, code, stdout, stderr } = await run(args, input);
    if (ok || code === 1) return ok ? stdout : undefined;
    throw new Failure('fetch', `git ${args[0]} failed: ${lastLines(stderr)}`);
  };
  const list = async (args: string[], input?: string): Promise<string[]> => fieldsIn((await ask(args, input)) ?? '');
  const resolve = async (name: string): Promise<string | undefined> =>
    (await ask(['rev-parse', '--verify', '--quiet', name]))?.trim();
  const names = ['-r', '-z', '--name-only'];
  const changedFiles = ['diff-tree', ...names, '--no-renames', '--ignore-submodules=none', '--no-commit-id'];
  return {
    async find(name) {
      const commit = looksLikeCommit(name) ? await resolve(`${name}^{commit}`) : undefined;
      // A branch with a name like a commit's must not stand in for it.
      return commit?.startsWith(name) ? commit : undefined;
    },
    parentOf: (commit) => resolve(`${commit}^`),
    contains: async (tip, commit) => (await ask(['merge-base', '--is-ancestor', commit, tip])) !== undefined,
    mergeBase: async (one, other) => (await ask(['merge-base', one, other]))?.trim(),
    filesBetween: (from, to) => list(from ? [...changedFiles, from, to] : ['ls-tree', '--full-tree', ...names, to]),
    async filesChangedOnTop(commit, tip) {
      const commits = await ask(['rev-list', '--ancestry-path', '--no-merges', `${commit}..${tip}`]);
      return commits ? list([...changedFiles, '--stdin'], commits) : [];
    },
    async log(since, tip) {
      const entries = await list(['rev-list', '--encoding=UTF-8', '--format=%B%x00', `${since}..${tip}`]);
      return entries.flatMap((entry) => {
        const [, commit, message = ''] = /^\s*commit (\w+)\n(.*)/s.exec(entry) ?? [];
        return commit ? [{ commit, message }] : [];
      });
    },
  };
}
