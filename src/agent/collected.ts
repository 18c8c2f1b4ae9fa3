// What this machine collects from the node list, and whether that has changed.
import { isDeepStrictEqual } from 'node:util';
import { storedInventory, storedMembership } from '../code/source/with-source.js';
import { type Collected, readCollected } from '../node-list/exports/collected.js';
import type { Membership } from '../node-list/membership.js';
import { FILL_THE_LIST, needsListToCollect } from '../puppet/collectors.js';
import type { ListLink } from '../puppet/list-link.js';
import type { SeenNode } from '../puppet/seen-node.js';
import type { Puppet } from '../puppet/setup.js';
import type { Paths } from '../state/paths.js';
import { bestEffort, ignore } from '../system/best-effort.js';
import type { Emit, Io } from '../system/events.js';
import { Failure, messageOf } from '../system/failure.js';
import { distinct } from '../system/group-by.js';
import { writeJson } from '../system/text/json.js';
import type { Options } from './options.js';
import { lastGoodMembership } from './own-key.js';

type Place = Options<'paths' | 'source'>;

function save(note: Collected, paths: Paths, emit: Emit): void {
  bestEffort('note what this machine collects', emit, () => writeJson(paths.collected, note));
}

/** How a run or a plan uses the last good list. Where PuppetDB is on, that stays the source. */
export async function listLinkFor(
  puppet: Puppet,
  options: Place & Options<'puppet'>,
  io: Io,
): Promise<ListLink | undefined> {
  if (!options.source.nodes) return undefined;
  const own = storedMembership(options) ?? (await lastGoodMembership(options, io).catch(ignore));
  const queries = needsListToCollect(puppet, options.puppet);
  const inventory: ListLink['inventory'] = async () => {
    const found = own && (await storedInventory(own, options, io));
    if (found) return found;
    const message = 'The code calls puppetdb_query(), and the node list has no exports or facts yet.';
    throw new Failure('compile', message, { kind: 'node-list', hint: FILL_THE_LIST });
  };
  return { collects: queries && own?.shared !== undefined, queries, kept: own?.kept ?? [], inventory };
}

async function answersTo(
  { asks, certname }: Pick<Collected, 'asks' | 'certname'>,
  own: Membership,
  place: Place,
  io: Io,
): Promise<string | null> {
  if (asks.length === 0) return null;
  return storedInventory(own, place, io).then((inventory) => inventory?.keyOf(asks, certname) ?? 'none', messageOf);
}

/** Puts the last run's questions to a newer list. */
export async function noteNewList(own: Membership, place: Place, io: Io): Promise<void> {
  const last = readCollected(place.paths);
  if (!last?.answers || last.commit === own.commit) return;
  const answers = await answersTo(last, own, place, io);
  save(
    { ...last, answers, commit: own.commit, unproved: last.unproved || answers !== last.answers },
    place.paths,
    io.emit,
  );
}

/** Unless the wanted code `isApplied`, the earlier questions stay too: a change to either answer is worth a run. */
export async function noteAsks(seen: SeenNode, isApplied: boolean, place: Place, io: Io): Promise<void> {
  const [own, last] = [storedMembership(place), readCollected(place.paths)];
  if (!own) return;
  const all = [...((!isApplied && last?.asks) || []), ...(seen.asks ?? [])];
  const asked = { certname: seen.certname, asks: distinct(all) };
  const answers = await answersTo(asked, own, place, io);
  const note = { ...asked, answers, commit: own.commit, unproved: last?.unproved ?? false };
  if (!isDeepStrictEqual(note, last)) save(note, place.paths, io.emit);
}

export function noteGoodRun(paths: Paths, emit: Emit): void {
  const last = readCollected(paths);
  if (last?.unproved) save({ ...last, unproved: false }, paths, emit);
}
