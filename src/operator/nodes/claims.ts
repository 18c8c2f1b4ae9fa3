// The names and keys that machines say they have: in the store, or over SSH.
import { ownKey } from '../../contract/replies.js';
import { CERTNAME } from '../../node-list/policy.js';
import { NODE_KEY } from '../../node-list/signing.js';
import type { Claim } from '../../node-list/standing.js';
import { readCheckIns } from '../../store/check-ins.js';
import type { StoredCheckIn } from '../../store/one-name.js';
import { Failure } from '../../system/failure.js';
import { ANSWERED } from '../fleet/result.js';
import type { StoreQuery } from '../fleet/status/from-store.js';
import type { HostJob } from '../fleet/visit.js';

export interface FoundClaim extends Claim {
  /** The host that said so over SSH. */
  host?: string;
  /** It is from an installation that seems to have been replaced. Whoever can write to the store can make it seem so. */
  earlier?: boolean;
}

/** All of it is read, since only another machine's key shows that one is a clone. */
export async function claimsInStore({ location, access }: StoreQuery, signal: AbortSignal): Promise<FoundClaim[]> {
  const choose = (certnames: readonly string[]): string[] => certnames.filter((name) => CERTNAME.test(name));
  const keep = (found: StoredCheckIn): FoundClaim[] =>
    'checkIn' in found
      ? [found.checkIn, ...(found.earlier ?? [])].map(({ certname, key, at }, index) => ({
          certname,
          key,
          at,
          earlier: index > 0,
        }))
      : [];
  return (await readCheckIns(location, access, { choose, mostRuns: () => 0, keep }, signal)).flat();
}

/** A job that asks each host for its key, and adds the answer to `claims`. */
export function claimJob(claims: FoundClaim[]): HostJob {
  return async (session) => {
    const { certname, key } = await session.ask(['nodes key'], ownKey);
    if (!CERTNAME.test(certname) || !NODE_KEY.test(key))
      throw new Failure('settings', 'Its certname or its key cannot go on the list.');
    claims.push({ certname, key, host: session.name });
    return ANSWERED;
  };
}
