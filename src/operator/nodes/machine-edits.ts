// The commands that put machines on the list, rename them, and take them off.
import { readEntries } from '../../node-list/exports/read.js';
import { type NodeList, PATHS } from '../../node-list/list.js';
import { CERTNAME, poolsFor } from '../../node-list/policy.js';
import { fingerprintOf } from '../../node-list/signing.js';
import { revokedKeys } from '../../node-list/standing.js';
import { ignore } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { Failure, usage } from '../../system/failure.js';
import { groupBy } from '../../system/group-by.js';
import { clip, didYouMean, plural, someOf } from '../../system/text/text.js';
import { certnameFinder } from '../fleet/hosts/match.js';
import type { Draft, Edit } from './change.js';
import type { FoundClaim } from './claims.js';
import { heldText, released } from './pins.js';
import { type RosterEntry, rosterOf } from './roster.js';

export function checkCertnames(names: readonly string[]): string[] {
  const certnames = [...new Set(names.map((name) => name.toLowerCase()))];
  const bad = certnames.find((name) => !CERTNAME.test(name));
  if (bad === undefined) return certnames;
  throw usage(`"${clip(bad, 80)}" is not a certname.`, 'Give each name in full, as "papply nodes list" shows it.');
}

const subjectFor = (verb: string, names: readonly string[]): string =>
  `${verb} ${names.length === 1 ? names[0] : plural(names.length, 'machine')}`;
const cannot = (message: string, hint: string): Failure => new Failure('settings', message, { hint });

/** Notes that a name has left the list, or has lost a key. No key comes back by accident after that. */
export function revoke({ removed }: Draft, certname: string, lost?: string, kept?: string): void {
  const keys = [...(removed.get(certname)?.keys ?? []), ...(lost ? [lost] : [])];
  removed.set(certname, { at: new Date().toISOString(), keys, ...(kept && { kept }) });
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
    return cannot(
      `${certname} does not offer the key ${fingerprint}, but ${someOf(offered, 3)}.`,
      'Check with "papply nodes key" on it. If that differs, someone else is using its name.',
    );
  if (offered.length > 0)
    return cannot(
      `${certname} was removed, and has offered no new key since.`,
      'Delete /etc/papply/key on it, and run papply there. To take the old key back, name it with --fingerprint.',
    );
  const names = [...new Set(claims.map((claim) => claim.certname))].filter(
    (name) => name !== certname && !list.nodes.has(name),
  );
  return cannot(
    `No machine called ${certname} has offered a key.`,
    didYouMean(certname, names) ??
      'Set "nodes" in its config, and run papply there. "papply nodes list" shows which machines are waiting.',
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
    throw cannot(
      `${certname} has offered only the key that is already accepted.`,
      'Run papply on it first, so that it makes one and checks in.',
    );
  }
  if (entry.problem && !(request.replace && entry.problem.kind === 'other-key'))
    throw cannot(`${certname} cannot be accepted. ${entry.problem.message}`, entry.problem.hint);
  return entry.offered[0]?.key;
}

/** Whoever names a fingerprint has looked at the machine, so no rival key counts, and no removal. A clone still does. */
function vouchedFor(list: NodeList, { claims, names: [name = ''], fingerprint }: AcceptRequest): RosterEntry[] {
  const chosen = claims
    .filter(({ key }) => key && fingerprintOf(key) === fingerprint)
    .map((claim) => (claim.certname === name ? { ...claim, earlier: false } : claim));
  const others = [...list.removed].filter(([certname]) => certname !== name);
  return rosterOf({ ...list, removed: new Map(others.map(([each, { at }]) => [each, { at, keys: [] }])) }, chosen);
}

/** Over SSH a host can give any certname, and so choose its groups. */
function otherHostOf({ certname, offered }: RosterEntry): string | undefined {
  const isItsName = (host: string): boolean => certnameFinder([certname])({ address: host }) !== undefined;
  return offered.flatMap(({ host }) => (host && !isItsName(host) ? host : []))[0];
}

/** A name that was once removed needs a second look. */
function allThatWait(roster: readonly RosterEntry[], list: NodeList, emit: Emit): string[] {
  const isPlain = (entry: RosterEntry): boolean =>
    !entry.problem && !list.removed.has(entry.certname) && !otherHostOf(entry);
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
    const changes: string[] = [];
    const accepted = names.filter((certname) => {
      const entry = entries.get(certname);
      const key = keyFor(certname, entry, list, request);
      const listed = list.nodes.get(certname);
      if (!key && listed?.held) {
        changes.push(`${certname} changes ${heldText(listed)}`);
        draft.nodes.set(certname, released(listed));
        return true;
      }
      if (!entry || !key) return false;
      const host = otherHostOf(entry);
      if (host) emit('warning', `The key for ${certname} comes from the host ${host}.`);
      if (list.nodes.has(certname)) revoke(draft, certname, list.nodes.get(certname)?.key);
      if (revoked.has(key)) restore(draft, key);
      draft.nodes.set(certname, { key });
      return true;
    });
    return [subjectFor('Accept', accepted), changes.join('\n')].join('\n\n').trimEnd();
  };
}

function restore({ removed }: Draft, key: string): void {
  for (const [name, removal] of removed)
    removed.set(name, { ...removal, keys: removal.keys.filter((each) => each !== key) });
}

function notListed(
  certname: string,
  { nodes }: NodeList,
  otherwise = '"papply nodes list" shows the accepted machines.',
): Failure {
  return cannot(`${certname} is not on the node list.`, didYouMean(certname, nodes.keys()) ?? otherwise);
}

/** Removing a name with no key must not pass for having shut out the machine that was meant. */
function refuseAlias(certname: string, { nodes, removed }: NodeList): void {
  const { kept } = removed.get(certname) ?? {};
  const [meant] = [...nodes].find(([name, { key }]) => key === kept || name.startsWith(`${certname}.`)) ?? [];
  if (meant)
    throw cannot(
      `${certname} is not on the node list, but ${meant} is.`,
      `To remove that one: papply nodes remove ${meant}`,
    );
}

async function lostExports(names: readonly string[], list: NodeList): Promise<string> {
  const entries = await readEntries(list, { among: names.map(PATHS.entry), onDamage: ignore });
  const exports = [...entries.values()].flatMap(({ resources }) => resources.filter(({ exported }) => exported));
  const counts = groupBy(exports, ({ type }) => type).map((same) => `${same.length} ${same[0].type}`);
  return counts.length > 0 ? `Collectors lose these exports: ${someOf(counts)}` : '';
}

/** A name that is in a pool, or only in the store, has no key of its own to lose. It just leaves the views. */
export function remove(names: readonly string[], claims: readonly FoundClaim[], emit: Emit): Edit {
  return async (draft, list) => {
    for (const certname of names) {
      const key = list.nodes.get(certname)?.key;
      const isInStore = claims.some((claim) => claim.certname === certname);
      const [pool] = key ? [] : poolsFor(list.policy, certname);
      if (!key && !isInStore) refuseAlias(certname, list);
      if (!key && !isInStore && !pool) {
        if (list.removed.has(certname)) continue;
        throw notListed(certname, list, 'For a machine that has only checked in, add --from STORE.');
      }
      const replace = `papply nodes pool ${pool} --replace --key-file NEW-FILE`;
      if (pool) emit('warning', `${certname} still has the key of its pool. If it was stolen, run:\n  ${replace}`);
      else if (!key)
        emit(
          'warning',
          `${certname} is not accepted, so no key is revoked. It is only hidden from status and promote.`,
        );
      revoke(draft, certname, key, key ? undefined : list.removed.get(certname)?.kept);
      draft.nodes.delete(certname);
    }
    return [subjectFor('Remove', names), await lostExports(names, list)].join('\n\n').trimEnd();
  };
}

export function rename(from: string, to: string): Edit {
  return (draft, list) => {
    const entry = list.nodes.get(from);
    if (!entry) throw notListed(from, list);
    if (list.nodes.has(to))
      throw cannot(`${to} is on the node list already.`, `Remove it first: papply nodes remove ${to}`);
    revoke(draft, from, undefined, entry.key);
    draft.nodes.delete(from);
    draft.nodes.set(to, entry);
    return `Rename ${from} to ${to}`;
  };
}
