// A signature shows who made a commit, and not who made it the tip. Whoever can only push could choose any old one.
import { Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text/text.js';
import { query } from '../git/git.js';
import type { Repository } from '../git/repository.js';
import { gitDirWith } from './git-release.js';
import { branchHistory } from './git-resolve.js';
import type { Revision } from './source.js';

/** The commit's own text has its parents even in a shallow cache, and the signature covers all of it. */
async function headerOf(repo: Repository, commit: string): Promise<{ parents: string[]; madeAt: number }> {
  const [header = ''] =
    (await query(await gitDirWith(repo, commit), ['cat-file', 'commit', commit]))?.split('\n\n') ?? [];
  return {
    parents: header.match(/(?<=^parent )\w+$/gm) ?? [],
    madeAt: Number(/^committer .* (\d+) \S+$/m.exec(header)?.[1] ?? 0),
  };
}

/** Where history was rewritten, only the dates can tell. */
async function isOlder(repo: Repository, wanted: Revision, applied: string): Promise<boolean> {
  const [now, before] = await Promise.all([headerOf(repo, wanted.commit), headerOf(repo, applied)]);
  if (now.parents.includes(applied)) return false;
  const history = await branchHistory(repo, wanted);
  if ((await history.find(applied)) && (await history.find(wanted.commit))) {
    if (await history.contains(wanted.commit, applied)) return false;
    if (await history.contains(applied, wanted.commit)) return true;
  }
  return now.madeAt <= before.madeAt;
}

/** Throws if the tip of a branch is older than the commit that the machine has of it. */
export async function refuseMovedBack(repo: Repository, wanted: Revision, applied: string): Promise<void> {
  if (wanted.commit === applied || !(await isOlder(repo, wanted, applied))) return;
  const [from, to] = [applied, wanted.commit].map(shortCommit);
  throw new Failure(
    'verify',
    `${wanted.branch} was moved back from ${from} to ${to}.\nAnyone who can push could do that, so with signatures required it is refused.`,
    {
      kind: 'moved-back',
      hint: `Push a new signed commit, such as a revert. To roll back only this machine: papply pin ${to}`,
    },
  );
}
