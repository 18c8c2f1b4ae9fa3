// What does the list say of a machine that has this name and this key?
import { groupsOf, type Members, type NodeList, poolReader, type Reader } from './list.js';
import { matchesAny, poolsFor } from './policy.js';

/**
 * - `accepted`: by name, or as one of a pool.
 * - `waiting`: the list knows neither the name nor the key.
 * - `other-key`: the name is accepted with another key, as after a reinstall.
 * - `other-name`: the key is another machine's or a pool's, as after a rename or in a clone.
 * - `removed`: the key was taken off the list, or the name was and nothing has been heard of it since.
 */
export type Standing =
  | { state: 'accepted'; reader: Reader; pool?: string }
  | { state: 'other-name'; reader: Reader }
  | { state: 'waiting' | 'other-key' | 'removed' };

/** `key` is unset for a machine that proved none. `at` is when it said so, if that was not just now. */
export interface Claim {
  certname: string;
  key?: string;
  at?: string;
}

export function revokedKeys({ removed }: Pick<NodeList, 'removed'>): Set<string> {
  return new Set([...removed.values()].flatMap(({ keys }) => keys));
}

/** Returns a function, so that a large fleet needs only one pass over the list. */
export function standingsIn({ policy, nodes, removed }: Members): (claim: Claim) => Standing {
  const owners = new Map([...nodes].map(([certname, { key }]) => [key, certname]));
  const pools = new Map([...policy.pools].map(([name, { key, patterns }]) => [key, { name, patterns }]));
  const revoked = revokedKeys({ removed });
  return ({ certname, key = '', at }) => {
    const [entry, removal, pool] = [nodes.get(certname), removed.get(certname), pools.get(key)];
    if (entry) return entry.key === key ? { state: 'accepted', reader: certname } : { state: 'other-key' };
    if (removal && (!key || (at !== undefined && Date.parse(at) <= Date.parse(removal.at))))
      return { state: 'removed' };
    if (pool) {
      const reader = poolReader(pool.name);
      return matchesAny(pool.patterns, certname)
        ? { state: 'accepted', reader, pool: pool.name }
        : { state: 'other-name', reader };
    }
    const owner = owners.get(key);
    if (owner) return removal ? { state: 'removed' } : { state: 'other-name', reader: owner };
    return { state: revoked.has(key) ? 'removed' : 'waiting' };
  };
}

/** The groups of a machine that is known only by its name. Undefined if no machine of that name would be accepted. */
export function groupsByName(list: NodeList, certname: string): string[] | undefined {
  if (list.nodes.has(certname)) return groupsOf(list, certname);
  const pools = poolsFor(list.policy, certname);
  return pools.length > 0 ? pools.flatMap((name) => groupsOf(list, poolReader(name))) : undefined;
}
