// What a machine keeps of the node list. It is small, so that a run need not read the list until that changes.
import pMap from 'p-map';
import * as z from 'zod/mini';
import { shared } from './exports/entry.js';
import { groupsOf, keyFilesOf, type NodeList, poolReader } from './list.js';
import { revokedKeys } from './standing.js';

export const membership = z.object({
  commit: z.string(),
  /** Stands for this machine's key and the list of signers, as they were when this was made. */
  madeWith: z.string(),
  /** Whose its key is on the list, if anyone's: a certname's, or a pool's with these patterns. */
  reader: z.nullable(z.string()),
  patterns: z.nullable(z.array(z.string())),
  revoked: z.boolean(),
  /** While its key is nobody's, the accepted names. Only Puppet knows which is this machine's. */
  certnames: z.array(z.string()),
  /** Each group, and how many keys it has had. */
  keyCounts: z.array(z.tuple([z.string(), z.number()])),
  /** Its own groups, each with the two files that give its keys, in Base64. */
  copies: z.array(z.tuple([z.string(), z.string(), z.string()])),
  /** Set once the list has exports. */
  shared: z.optional(shared),
  /** The policy's `resources`. */
  kept: z.array(z.string()),
});
export type Membership = z.infer<typeof membership>;

export async function membershipIn(list: NodeList, key: string | undefined, madeWith: string): Promise<Membership> {
  const [certname] = [...list.nodes].find(([, entry]) => entry.key === key) ?? [];
  const [poolName, pool] = (!certname && [...list.policy.pools].find(([, each]) => each.key === key)) || [];
  const reader = certname ?? (poolName ? poolReader(poolName) : null);
  const groups = groupsOf(list, reader ?? '');
  const copyOf = async (group: string): Promise<Membership['copies'][number]> => {
    const [copy, older] = await keyFilesOf(list, group, reader ?? '');
    return [group, copy.toString('base64'), older.toString('base64')];
  };
  return {
    commit: list.commit,
    madeWith,
    reader,
    patterns: pool?.patterns ?? null,
    revoked: revokedKeys(list).has(key ?? ''),
    certnames: reader ? [] : [...list.nodes.keys()],
    keyCounts: [...list.groups].map(([name, { publicKeys }]) => [name, publicKeys.length]),
    copies: await pMap(groups, copyOf, { concurrency: 4 }),
    shared: list.shared,
    kept: list.policy.resources,
  };
}
