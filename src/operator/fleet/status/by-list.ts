// What the node list makes of the machines that were found.

import type { CheckIn } from '../../../contract/check-in.js';
import type { Members } from '../../../node-list/list.js';
import { poolsFor } from '../../../node-list/policy.js';
import { type Claim, revokedKeys, standingsIn } from '../../../node-list/standing.js';
import { type Acceptance, UNVERIFIED } from '../../../rules/acceptance.js';
import { OR_DELETE_IT } from '../../../store/check-in-file.js';
import { capitalised } from '../../../system/text/text.js';
import type { Host } from '../hosts/host.js';
import { asCertname, certnameFinder, shortName } from '../hosts/match.js';
import type { HostResult } from '../result.js';
import type { ListLookup } from './list-lookup.js';

export const REMOVE_IT = 'If it is gone for good, run "papply nodes remove NAME".';
export const SEE_THE_LIST = '"papply nodes list" says what to do about it.';

/** A file's result, and who it says it is. `earlier` is in the order of the result's own. */
export interface Claimed<T> extends Claim {
  result: T;
  isSigned?: boolean;
  earlier?: Claim[];
}

export const claimIn = ({ certname, key, at }: CheckIn): Claim => ({ certname, key, at });

/** Whether an installation was taken off the list, and so is nobody's twin. An unsigned one starts no fetch. */
export function retiredBy(list: ListLookup): (checkIn: CheckIn) => Promise<boolean> {
  let revoked: ReadonlySet<string> | undefined;
  return async ({ key }) => {
    const members = key && (await list.fetch());
    if (!members) return false;
    revoked ??= revokedKeys(members);
    return revoked.has(key);
  };
}

/** With no check-in, there is no signature to judge. */
function markUnreadable(result: HostResult, { nodes, policy }: Members): void {
  const { host, error } = result;
  // Whatever lies under an accepted name is that machine's problem.
  if (nodes.has(host)) delete result.stray;
  const isListed = nodes.has(host) || poolsFor(policy, host).length > 0;
  if (isListed && error?.hint === OR_DELETE_IT) error.hint = `Its next check-in replaces it. ${REMOVE_IT}`;
}

function mark(result: HostResult, acceptance: Acceptance, pool: string | undefined): void {
  result.acceptance = acceptance;
  if (pool) result.pool = pool;
  const reason = UNVERIFIED[acceptance];
  if (!reason) return;
  result.outcome = 'unverified';
  result.notes = [`${capitalised(reason)}.`, SEE_THE_LIST, ...(result.notes ?? [])];
}

/** Marks each result, and leaves out the machines that were removed. */
export function judgedByList<T extends HostResult & { earlier?: unknown[] }>(
  found: readonly Claimed<T>[],
  members: Members | undefined,
): T[] {
  if (!members) {
    for (const { result, isSigned } of found) if (isSigned) result.acceptance = 'unchecked';
    return found.map(({ result }) => result);
  }
  const standingOf = standingsIn(members);
  return found.flatMap((claim) => {
    const { result, earlier = [] } = claim;
    const standing = standingOf(claim);
    if (standing.state === 'removed') return [];
    if (result.outcome === 'unreadable') markUnreadable(result, members);
    else mark(result, standing.state, standing.state === 'accepted' ? standing.pool : undefined);
    const stay = earlier.map((each) => standingOf(each).state !== 'removed');
    if (result.earlier) result.earlier = result.earlier.filter((_, index) => stay[index]);
    return result;
  });
}

/** For hosts that are known only by name. One that was renamed, or has no key of its own, may well be alive. */
export function removedIn(members: Members | undefined): (host: Pick<Host, 'address'>) => boolean {
  if (!members) return () => false;
  const shutOut = [...members.removed].flatMap(([name, { keys, kept }]) => (keys.length > 0 && !kept ? name : []));
  const asRemoved = certnameFinder(shutOut);
  const accepted = new Set([...members.nodes.keys()].flatMap((name) => [name, shortName(name)]));
  return (host) => !accepted.has(asCertname(host)) && asRemoved(host) !== undefined;
}
