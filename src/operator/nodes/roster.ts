// Puts the list and the machines' claims side by side. `nodes list` prints this, and `accept` goes by it.
import { groupsOf, type NodeList } from '../../node-list/list.js';
import { groupsFor } from '../../node-list/policy.js';
import { fingerprintOf } from '../../node-list/signing.js';
import { revokedKeys, type Standing, standingsIn } from '../../node-list/standing.js';
import { groupBy } from '../../system/group-by.js';
import { someOf } from '../../system/text/text.js';
import type { FoundClaim } from './claims.js';
import { heldProblem } from './pins.js';

/** One name in `nodes list --json`. */
export interface RosterEntry {
  certname: string;
  state: 'accepted' | 'waiting' | 'conflict';
  /** Those whose keys it has, and those that it would gain if it were accepted. */
  groups: string[];
  gains: string[];
  pool: string | null;
  /** Of the accepted key, or else of the one key that is offered. */
  fingerprint: string | null;
  /** The keys that are offered under its name, and are not accepted. */
  offered: { key: string; fingerprint: string; at: string | null; host: string | null }[];
  /** Why it cannot simply be accepted, and what to do. */
  problem: { kind: ProblemKind; message: string; hint: string } | null;
}

type ProblemKind = 'unsigned' | 'several-keys' | 'removed-key' | 'shared-key' | 'other-key' | 'held';
type Judged = FoundClaim & { standing: Standing };
type Verdict = Pick<RosterEntry, 'state' | 'problem'>;

const NEW_KEY = 'delete /etc/papply/key on it, and run papply there';

function conflict(kind: ProblemKind, message: string, hint: string): Verdict {
  return { state: 'conflict', problem: { kind, message, hint } };
}

function sharedKey(certname: string, owner: string, { nodes }: NodeList): Verdict {
  const pool = /^pools\/(.*)/.exec(owner)?.[1];
  if (pool)
    return conflict(
      'shared-key',
      `It has the key of the pool ${pool}, whose patterns it does not match.`,
      `Add a pattern with "papply nodes pool", or ${NEW_KEY}.`,
    );
  const forget = nodes.has(owner) ? `rename ${owner} ${certname}` : `remove ${owner} --from STORE`;
  return conflict(
    'shared-key',
    `It has the key of ${owner}.`,
    `If it is a clone, ${NEW_KEY}. If it was renamed from that, run:\n  papply nodes ${forget}`,
  );
}

/** `strangers` are the claims that are not accepted, and `shared` is set if another has the first one's key. */
function verdictOn(
  certname: string,
  isAccepted: boolean,
  strangers: readonly Judged[],
  shared: Verdict | undefined,
  revoked: ReadonlySet<string>,
): Verdict {
  const [first] = strangers;
  if (!first) return { state: 'accepted', problem: null };
  const keys = new Set(strangers.flatMap(({ key }) => key ?? []));
  const [key] = keys;
  if (!key) {
    const hint = 'Set "nodes" in its config, and run papply there. If that is done, someone else wrote the check-in.';
    return {
      state: isAccepted ? 'conflict' : 'waiting',
      problem: { kind: 'unsigned', message: 'Its check-in has no valid signature.', hint },
    };
  }
  if (keys.size > 1)
    return conflict(
      'several-keys',
      `${keys.size} keys are offered under its name: ${someOf([...keys].map(fingerprintOf), 3)}.`,
      'Run "papply nodes key" on the real machine, and accept it with that --fingerprint.',
    );
  if (revoked.has(key))
    return conflict(
      'removed-key',
      'It has a key that was removed.',
      `If it is in safe hands, ${NEW_KEY}. If not, change the store's login.`,
    );
  if (shared) return shared;
  if (!isAccepted) return { state: 'waiting', problem: null };
  return conflict(
    'other-key',
    `It is accepted, but now offers another key: ${fingerprintOf(key)}.`,
    `If it was reinstalled, run:\n  papply nodes accept ${certname} --replace --from STORE`,
  );
}

/** Machines that were removed are left out. */
export function rosterOf(list: NodeList, claims: readonly FoundClaim[]): RosterEntry[] {
  const [standingOf, revoked] = [standingsIn(list), revokedKeys(list)];
  const judged = claims
    .map((claim): Judged => ({ ...claim, standing: standingOf(claim) }))
    .filter(({ standing }) => standing.state !== 'removed');
  const current = judged.filter(({ earlier }) => !earlier);
  const owners = new Map([...list.nodes].map(([certname, { key }]) => [key, certname]));
  const namesByKey = new Map(
    groupBy(current, ({ key = '' }) => key).map((same) => [same[0].key, same.map(({ certname }) => certname)]),
  );
  const byName = new Map(groupBy(judged, ({ certname }) => certname).map((same) => [same[0].certname, same]));

  const entryFor = (certname: string): RosterEntry => {
    const own = byName.get(certname) ?? [];
    const inPool = own.find(({ standing, earlier }) => !earlier && standing.state === 'accepted');
    const member = inPool?.standing.state === 'accepted' ? inPool.standing : undefined;
    const acceptedKey = list.nodes.get(certname)?.key ?? inPool?.key;
    const unaccepted = own.filter(({ standing }) => standing.state !== 'accepted');
    // An earlier key matters only as a rival to one that waits, and only if it could itself be accepted.
    const strangers = unaccepted.some(({ earlier }) => !earlier)
      ? unaccepted.filter(({ earlier, key }) => !earlier || (key && !revoked.has(key) && !owners.has(key)))
      : [];
    const offers = groupBy(strangers, ({ key = '' }) => key).flatMap(([{ key, at = null, host = null }]) =>
      key ? { key, fingerprint: fingerprintOf(key), at, host } : [],
    );
    const key = offers[0]?.key ?? '';
    const { standing } = strangers.find((each) => each.key === key) ?? {};
    const owner =
      standing?.state === 'other-name'
        ? standing.reader
        : (owners.get(key) ?? namesByKey.get(key)?.find((name) => name !== certname));
    const shared = owner ? sharedKey(certname, owner, list) : undefined;
    const { state, problem } = verdictOn(certname, acceptedKey !== undefined, strangers, shared, revoked);
    const entry = list.nodes.get(certname);
    return {
      certname,
      state,
      problem: problem ?? (entry?.held ? { kind: 'held', ...heldProblem(certname, entry) } : null),
      groups: groupsOf(list, member?.reader ?? certname),
      gains: acceptedKey ? [] : groupsFor(list.policy, certname),
      pool: member?.pool ?? null,
      fingerprint: acceptedKey ? fingerprintOf(acceptedKey) : offers.length === 1 ? fingerprintOf(key) : null,
      offered: offers,
    };
  };
  const names = new Set([...list.nodes.keys(), ...current.map(({ certname }) => certname)]);
  return [...names].sort(new Intl.Collator('en', { numeric: true }).compare).map(entryFor);
}
