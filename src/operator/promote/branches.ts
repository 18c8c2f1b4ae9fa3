import type { History } from '../../rules/bad-change.js';
import { ignore } from '../../system/best-effort.js';
import { Failure } from '../../system/failure.js';
import { shellJoin } from '../../system/process/shell.js';
import { didYouMean, someOf } from '../../system/text/text.js';
import { initScratch, listBranches, type OperatorGit, read } from '../git/operator-git.js';

/** A stage's branch as it is on the server. */
export interface StageBranch {
  name: string;
  tip: string;
}

export interface FetchedBranch extends StageBranch {
  subject: string;
  /** When its tip was committed. */
  madeAt: string;
  /** Of its repository. */
  address: string;
  /** Every commit that it holds. */
  commits: ReadonlySet<string>;
}

const FULL_NAME = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

function noBranch(name: string, earlier: StageBranch | undefined, names: readonly string[], address: string): Failure {
  const listed = names.length > 0 ? `It has: ${someOf(names)}.` : 'It has no branches at all.';
  const make = earlier && shellJoin(['git', 'push', 'origin', `COMMIT:refs/heads/${name}`]);
  const start = make ? `\nTo create that branch at a commit that you trust, run:\n  ${make}` : '';
  return new Failure('fetch', `${address} has no branch "${name}".`, {
    hint: didYouMean(name, names) ?? `${listed}${start}`,
  });
}

/** Downloads nothing. A branch is never made here: its name may be a typo. */
export async function listStages(git: OperatorGit, names: readonly string[]): Promise<StageBranch[]> {
  const branches = await listBranches(git);
  const stages: StageBranch[] = [];
  for (const name of names) {
    const tip = branches.get(name);
    if (!tip) throw noBranch(name, stages.at(-1), [...branches.keys()], git.address);
    stages.push({ name, tip });
  }
  return stages;
}

/** Fetches the stages as they are now: their commits and trees, and their files only if asked or if the server insists. */
export async function fetchStages(
  git: OperatorGit,
  stages: readonly StageBranch[],
  { withFiles = false } = {},
): Promise<FetchedBranch[]> {
  await initScratch(git, stages[0]?.tip);
  const refspecs = stages.map(({ name }, index) => `+refs/heads/${name}:refs/stages/${index}`);
  const fetch = (filter: string): Promise<string> =>
    read(git, 'fetch', '--progress', '--no-tags', '--no-recurse-submodules', filter, 'origin', ...refspecs);
  // Each server refuses a filter in its own words, and some only hang up.
  await (withFiles ? fetch('--no-filter') : fetch('--filter=blob:none').catch(() => fetch('--no-filter')));
  return Promise.all(
    stages.map(async ({ name }, index) => {
      const ref = `refs/stages/${index}`;
      const [, madeAt = '', subject = ''] = (await read(git, 'rev-list', '-1', '--format=%cI%n%s', ref, '--')).split(
        '\n',
      );
      const commits = (await read(git, 'rev-list', ref, '--')).trimEnd().split('\n');
      return { name, tip: commits[0] ?? '', subject, madeAt, address: git.address, commits: new Set(commits) };
    }),
  );
}

/** Each costs a request, and a fleet can name many from branches that are long gone. */
const MAX_LOOKUPS = 20;
const lookups = new WeakMap<OperatorGit, Map<string, boolean>>();

/** Only protocol 2 gives out a commit that no branch holds, and only until the server's next gc. */
async function fetchByName(git: OperatorGit, commit: string): Promise<boolean> {
  const known = lookups.get(git) ?? new Map<string, boolean>();
  lookups.set(git, known);
  if (!known.has(commit) && known.size < MAX_LOOKUPS) {
    const fetching = read(
      git,
      '-c',
      'protocol.version=2',
      'fetch',
      '--no-tags',
      '--no-recurse-submodules',
      'origin',
      commit,
    );
    const answer = await fetching.catch((error: unknown) => {
      if (!(error instanceof Failure) || error.kind !== 'other') throw error;
      return ignore(error);
    });
    known.set(commit, answer !== undefined);
  }
  return known.get(commit) === true;
}

/** Machines also name commits that are on no stage, such as one that was reworded since. The server may still have those. */
export function historyOf(git: OperatorGit, stages: readonly FetchedBranch[]): History {
  return {
    ...git.history,
    async find(name) {
      if (stages.some(({ commits }) => commits.has(name))) return name;
      return !FULL_NAME.test(name) || (await fetchByName(git, name)) ? git.history.find(name) : undefined;
    },
  };
}
