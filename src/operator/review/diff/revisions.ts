import { commitNamed, queryUserGit, userGit } from '../../../code/git/user-git.js';
import type { Io } from '../../../system/events.js';
import { Failure, usage } from '../../../system/failure.js';
import { statIfExists } from '../../../system/files/files.js';
import { shellQuote } from '../../../system/process/shell.js';
import { didYouMean, lastLines, plural } from '../../../system/text/text.js';

/** One side of a diff. */
export interface Side {
  /** As the user would say it. */
  name: string;
  /** For the working copy, the commit that is checked out. */
  commit: string;
  workingCopy: boolean;
}

export interface Revisions {
  top: string;
  base: Side;
  head: Side;
}

/** Where GitHub, GitLab, Jenkins and Bitbucket name the branch that a change is for. */
const CI_TARGETS = [
  'GITHUB_BASE_REF',
  'CI_MERGE_REQUEST_TARGET_BRANCH_NAME',
  'CHANGE_TARGET',
  'BITBUCKET_PR_DESTINATION_BRANCH',
  'CI_DEFAULT_BRANCH',
];
const USUAL_DEFAULTS = ['production', 'main', 'master'];

async function topOf(dir: string, io: Io): Promise<string> {
  const hint = 'Run it in a checkout of your Puppet code, or name one with --dir.';
  if (!statIfExists(dir)?.isDirectory()) throw usage(`There is no folder ${dir}.`, hint);
  const { ok, stdout, stderr } = await userGit(dir, ['rev-parse', '--show-toplevel'], io);
  if (ok) return stdout.trimEnd();
  if (/not a git repository/.test(stderr)) throw usage(`${dir} is not in a git checkout.`, hint);
  throw new Failure('fetch', `git cannot use ${dir}: ${lastLines(stderr)}`);
}

async function fetchCommand(top: string, branch: string, io: Io): Promise<string> {
  const shallow = (await queryUserGit(top, ['rev-parse', '--is-shallow-repository'], io)) === 'true';
  const name = branch.replace(/^origin\//, '');
  const refspec = /^[0-9a-f]{40,}$|^HEAD\b/.test(name) ? '' : shellQuote(`+${name}:refs/remotes/origin/${name}`);
  return `git fetch ${shallow ? '--unshallow ' : ''}origin ${refspec}`.trim();
}

/** A CI job has no branches of its own, only the server's. */
async function find(top: string, name: string, io: Io): Promise<Side> {
  const commit = (await commitNamed(top, name, io)) ?? (await commitNamed(top, `origin/${name}`, io));
  if (commit) return { name, commit, workingCopy: false };
  const known = await queryUserGit(top, ['for-each-ref', '--format=%(refname:short)'], io);
  const near = didYouMean(name, new Set(known?.replace(/^origin\//gm, '').split('\n')));
  const fetch = `If it is on the server, fetch it: ${await fetchCommand(top, name, io)}`;
  throw new Failure('fetch', `This checkout has no branch, tag or commit "${name}".`, {
    hint: near ? `${near}\n${fetch}` : fetch,
  });
}

async function defaultBranch(top: string, io: Io): Promise<Side> {
  const target = CI_TARGETS.map((name) => process.env[name]).find(Boolean);
  if (target) return find(top, `origin/${target}`, io);
  const remoteHead = await queryUserGit(top, ['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD'], io);
  const names = [remoteHead ?? [], USUAL_DEFAULTS.map((name) => `origin/${name}`), USUAL_DEFAULTS].flat();
  for (const name of names) {
    const commit = await commitNamed(top, name, io);
    if (commit) return { name, commit, workingCopy: false };
  }
  throw new Failure('fetch', 'This checkout has no default branch to compare with.', {
    hint: `Name BASE, as in "papply diff main". If it is not here yet, first run: ${await fetchCommand(top, 'main', io)}`,
  });
}

/** The commit at which `head` left `branch`. */
async function forkPoint(top: string, branch: Side, head: Side, io: Io): Promise<Side> {
  const commit = await queryUserGit(top, ['merge-base', branch.commit, head.commit], io);
  if (commit) return { ...branch, commit };
  throw new Failure('fetch', `This checkout has no merge base for ${head.name} and ${branch.name}.`, {
    hint: `Fetch the history: ${await fetchCommand(top, branch.name, io)}\nOr compare with its tip: papply diff ${shellQuote(branch.name)}`,
  });
}

async function warnIfAhead(top: string, base: Side, head: Side, io: Io): Promise<void> {
  const fork = await queryUserGit(top, ['merge-base', base.commit, head.commit], io);
  // Going back to an older commit is asked for on purpose.
  if (!fork || fork === base.commit || (fork === head.commit && !head.workingCopy)) return;
  const count = Number(await queryUserGit(top, ['rev-list', '--count', `${fork}..${base.commit}`], io));
  const range = shellQuote(`${base.name}...${head.workingCopy ? '' : head.name}`);
  io.emit(
    'warning',
    `${base.name} has ${plural(count, 'commit')} that ${head.name} lacks, and the diff shows that work as undone. To leave it out: papply diff ${range}`,
  );
}

async function workingCopy(top: string, io: Io): Promise<Side> {
  const commit = await commitNamed(top, 'HEAD', io);
  if (commit) return { name: 'the working copy', commit, workingCopy: true };
  throw usage(`${top} has no commit yet, so there is nothing to compare with.`, 'Commit the code first.');
}

/** `A B`, `A..B` or `A...B`, of which any name can be missing. As in git, the last starts where B left A. */
function parseRange([first = '', second]: readonly string[]): { from?: string; to?: string; fromFork: boolean } {
  const range = second === undefined ? /^(.*?)(\.{2,3})(.*)$/s.exec(first) : null;
  const [from, to] = range ? [range[1], range[3]] : [first, second];
  return { from, to, fromFork: !from || range?.[2] === '...' };
}

/** The two sides that the arguments mean. */
export async function chooseRevisions(dir: string, args: readonly string[], io: Io): Promise<Revisions> {
  const top = await topOf(dir, io);
  const { from, to, fromFork } = parseRange(args);
  const head = to ? await find(top, to, io) : await workingCopy(top, io);
  const named = from ? await find(top, from, io) : await defaultBranch(top, io);
  if (fromFork) return { top, base: await forkPoint(top, named, head, io), head };
  await warnIfAhead(top, named, head, io);
  return { top, base: named, head };
}
