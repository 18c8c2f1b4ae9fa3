import type { Status } from '../../contract/status.js';
import { isUnverified } from '../../rules/acceptance.js';
import type { PromotionHost } from '../../rules/promotion.js';
import { groupBy } from '../../system/group-by.js';

/** The host, if there is one, and the path, without what differs between SSH and HTTPS. */
function partsOf(address: string): { host?: string; path: string } {
  const url = /^[a-z+]+:\/\/(?:[^/]*@)?([^/]*?)(?::\d+)?(\/.*)$/i.exec(address);
  const [, host, path = address] = url ?? /^(?:[^/@]*@)?([^/]+):(.*)$/.exec(address) ?? [];
  const names = path.split('/').filter((name) => name !== '' && name !== '.git' && name !== '~');
  return { host: host?.toLowerCase(), path: `/${names.join('/').replace(/\.git$/, '')}`.toLowerCase() };
}

/** A web server and an SSH login each leave out their own part of the path. */
export function looksAlike(one: string, other: string): boolean {
  const [a, b] = [partsOf(one), partsOf(other)];
  return (!a.host || !b.host || a.host === b.host) && (a.path.endsWith(b.path) || b.path.endsWith(a.path));
}

function commitsNamedBy({ current, lastSeen, lastWholeRun, evidence, rejected }: Status): string[] {
  const against = [...evidence.failedOn, ...rejected.map(({ commit }) => commit)];
  return [current?.commit, lastSeen?.commit, lastWholeRun?.wantedCommit, ...against].flatMap((commit) => commit ?? []);
}

/**
 * Sets apart the machines of other repositories. An address can be an alias or a mirror, so it is another's only if it
 * looks different, and its machines name commits, none of which is ours. In doubt, a machine counts.
 */
export function byRepository<T extends PromotionHost>(
  machines: readonly T[],
  address: string,
  isOurCommit: (commit: string) => boolean,
): { ours: T[]; others: T[] } {
  const isForeign = (group: readonly T[]): boolean => {
    const repo = group[0]?.status?.repo;
    if (!repo || looksAlike(repo, address)) return false;
    const commits = group.flatMap(({ status }) => (status ? commitsNamedBy(status) : []));
    return commits.length > 0 && !commits.some(isOurCommit);
  };
  const others = new Set(
    // An unverified check-in must get neither an accepted name nor its neighbours left out.
    groupBy(
      machines.filter(({ acceptance }) => acceptance !== 'other-key'),
      (each) => `${isUnverified(each)} ${each.status?.repo ?? ''}`,
    )
      .filter(isForeign)
      .flat(),
  );
  return { ours: machines.filter((machine) => !others.has(machine)), others: [...others] };
}
