import type { Machine } from '../../operator/fleet/status/machine.js';
import type { Progress } from '../../rules/machine-state.js';
import { groupBy } from '../../system/group-by.js';
import { redact } from '../../system/text/text.js';
import { plain, plainOrNull } from './text.js';

/** The largest group comes first. Items with no key are left out. */
export function groupsBySize<T>(items: readonly T[], keyOf: (item: T) => string | null): [string, T[]][] {
  return groupBy(items, (item) => keyOf(item) ?? '')
    .map((group): [string, T[]] => [keyOf(group[0]) ?? '', group])
    .filter(([key]) => key !== '')
    .sort(([, a], [, b]) => b.length - a.length);
}

/** The branch that a machine follows, by the name that the page gives it, and how it is with its newest commit. */
export interface BranchProgress {
  branch: string;
  tip: string | null;
  progress: Progress | null;
}

const repoOf = ({ status }: Machine): string => status?.repo ?? 'repo not known';

/** The most common repository among the followers of each branch. */
function usualRepos(machines: readonly Machine[]): Map<string, string | undefined> {
  const followers = groupsBySize(machines, ({ follows }) => follows);
  return new Map(followers.map(([branch, members]) => [branch, groupsBySize(members, repoOf)[0]?.[0]]));
}

/** Gives the place of any of these machines. Where repositories share a branch, all but the usual one are named. */
export function branchProgressFinder(machines: readonly Machine[]): (machine: Machine) => BranchProgress | null {
  const usual = usualRepos(machines);
  return (machine) => {
    const { follows, tip, progress } = machine;
    if (!follows) return null;
    const repo = repoOf(machine);
    const branch = plain(repo === usual.get(follows) ? follows : `${follows} (${redact(repo)})`);
    return { branch, tip: plainOrNull(tip, 64), progress };
  };
}
