// The commands that put machines on the list, rename them, and take them off.
import type { NodeList } from '../../node-list/list.js';
import { CERTNAME, matchesAny } from '../../node-list/policy.js';
import { fingerprintOf } from '../../node-list/signing.js';
import { revokedKeys } from '../../node-list/standing.js';
import type { Emit } from '../../system/events.js';
import { Failure, usage } from '../../system/failure.js';
import { clip, didYouMean, plural, someOf } from '../../system/text/text.js';
import type { Draft, Edit } from './change.js';
import type { FoundClaim } from './claims.js';
import { type RosterEntry, rosterOf } from './roster.js';

export function checkCertnames(names: readonly string[]): string[] {
  const certnames = [...new Set(names.map((name) => name.toLowerCase()))];
  const bad = certnames.find((name) => !CERTNAME.test(name));
  if (bad === undefined) return certnames;
  throw usage(`"${clip(bad, 80)}" is not a certname.`, 'Give each name in full, as "papply nodes list" shows it.');
}

const subjectFor = (verb: string, names: readonly string[]): string =>
  `${verb} ${names.length === 1 ? names[0] : plural(names.length, 'machine')}`;
const refusal = (message: string, hint: string): Failure => new Failure('settings', message, { hint });

/** Notes that a name has left the list, or has lost a key. No key comes back by accident after that. */
export function revoke({ removed }: Draft, certname: string, key?: string): void {
  const before = removed.get(certname);
  removed.set(certname, {
    ...before,
    at: new Date().toISOString(),
    keys: [...(before?.keys ?? []), ...(key ? [key] : [])],
  });
}

export interface AcceptRequest {
  /** With none, all that wait. */
  names: readonly string[];
  claims: readonly FoundClaim[];
  replace: boolean;
  fingerprint?: string;
}

function unheardOf(certname: string, list: NodeList, { claims, fingerprint }: AcceptRequest): Failure {
  const offered = claims
    .filter((claim) => claim.certname === certname && claim.key && !claim.earlier)
    .map(({ key = '' }) => fingerprintOf(key));
  if (fingerprint && offered.length > 0)
    return refusal(
      `${certname} does not offer the key ${fingerprint}, but ${someOf(offered, 3)}.`,
      'Check with "papply nodes key" on it. If that differs, someone else is using its name.',
    );
  if (offered.length > 0)
    return refusal(
      `${certname} was removed, and has offered no new key since.`,
      'Delete /etc/papply/key on it, and run papply there. To take the old key back, name it with --fingerprint.',
    );
  const names = [...new Set(claims.map((claim) => claim.certname))].filter(
    (name) => name !== certname && !list.nodes.has(name),
  );
  return refusal(
    `No machine called ${certname} has offered a key.`,
    didYouMean(certname, names) ??
      'Set "nodes" in its config, and run papply there. "papply nodes list" shows who waits.',
  );
}

/** The key to accept under a name, or undefined if it is accepted already. */
function keyFor(
  certname: string,
  entry: RosterEntry | undefined,
  list: NodeList,
  request: AcceptRequest,
): string | undefined {
  if (!entry || (entry.state === 'accepted' && request.fingerprint && entry.fingerprint !== request.fingerprint))
    throw unheardOf(certname, list, request);
  if (entry.state === 'accepted') {
    if (!request.replace) return undefined;
    throw refusal(
      `${certname} has offered no other key than the accepted one.`,
      'Run papply on it first, so that it makes one and checks in.',
    );
  }
  if (entry.problem && !(request.replace && entry.problem.kind === 'other-key'))
    throw refusal(`${certname} cannot be accepted. ${entry.problem.message}`, entry.problem.hint);
  return entry.offered[0]?.key;
}

/** Whoever names a fingerprint has looked at the machine, so no rival counts, and no removal. */
function vouchedFor(list: NodeList, { claims, names, fingerprint }: AcceptRequest): RosterEntry[] {
  const chosen = claims.filter(
    ({ certname, key }) => certname === names[0] && key && fingerprintOf(key) === fingerprint,
  );
  return rosterOf(
    { ...list, removed: new Map() },
    chosen.map((claim) => ({ ...claim, earlier: false })),
  );
}

/** A name that was removed may be a stolen machine's, which can make a new key as well as anyone. */
function allThatWait(roster: readonly RosterEntry[], list: NodeList, emit: Emit): string[] {
  const isPlain = ({ problem, certname }: RosterEntry): boolean => !problem && !list.removed.has(certname);
  const waiting = roster.filter(({ state }) => state !== 'accepted');
  const left = waiting.filter((entry) => !isPlain(entry)).map(({ certname }) => certname);
  if (left.length > 0) emit('warning', `These are left out, and can be accepted only by name: ${someOf(left)}.`);
  return waiting.filter(isPlain).map(({ certname }) => certname);
}

export function accept(request: AcceptRequest, emit: Emit): Edit {
  return (draft, list) => {
    const roster = request.fingerprint ? vouchedFor(list, request) : rosterOf(list, request.claims);
    const entries = new Map(roster.map((entry) => [entry.certname, entry]));
    const names = request.names.length > 0 ? request.names : allThatWait(roster, list, emit);
    const revoked = revokedKeys(list);
    const accepted = names.filter((certname) => {
      const key = keyFor(certname, entries.get(certname), list, request);
      if (!key) return false;
      if (list.nodes.has(certname)) revoke(draft, certname, list.nodes.get(certname)?.key);
      if (revoked.has(key)) restore(draft, key);
      draft.nodes.set(certname, { key });
      return true;
    });
    return subjectFor('Accept', accepted);
  };
}

function restore({ removed }: Draft, key: string): void {
  for (const [name, removal] of removed)
    removed.set(name, { ...removal, keys: removal.keys.filter((each) => each !== key) });
}

function notListed(certname: string, { nodes }: NodeList): Failure {
  return refusal(
    `${certname} is not on the node list.`,
    didYouMean(certname, nodes.keys()) ?? '"papply nodes list" shows who is.',
  );
}

/** A name that only a pool vouches for has no key of its own to lose. */
export function remove(names: readonly string[], emit: Emit): Edit {
  return (draft, list) => {
    for (const certname of names) {
      const key = list.nodes.get(certname)?.key;
      const [pool] = [...list.policy.pools].find(([, { patterns }]) => matchesAny(patterns, certname)) ?? [];
      if (!key && !pool && list.removed.has(certname)) continue;
      if (!key && !pool) throw notListed(certname, list);
      if (!key)
        emit(
          'warning',
          `${certname} still has the key of its pool. If it was stolen, run:\n  papply nodes pool ${pool} --replace --key-file NEW-FILE`,
        );
      revoke(draft, certname, key);
      draft.nodes.delete(certname);
    }
    return subjectFor('Remove', names);
  };
}

export function rename(from: string, to: string): Edit {
  return (draft, list) => {
    const entry = list.nodes.get(from);
    if (!entry) throw notListed(from, list);
    if (list.nodes.has(to))
      throw refusal(`${to} is on the node list already.`, `Remove it first: papply nodes remove ${to}`);
    revoke(draft, from);
    draft.nodes.delete(from);
    draft.nodes.set(to, entry);
    return `Rename ${from} to ${to}`;
  };
}
