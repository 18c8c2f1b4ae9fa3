// The hosts to log in to, by their check-ins.
import { type Filter, matching } from '../../../rules/filter.js';
import { orUndefined } from '../../../system/best-effort.js';
import type { Io } from '../../../system/events.js';
import { Failure } from '../../../system/failure.js';
import { distinct } from '../../../system/group-by.js';
import { oneLine, someOf } from '../../../system/text/text.js';
import type { ListOptions } from '../../git/node-list.js';
import { readReports, type StoreQuery } from '../status/from-store.js';
import { showByList, type Unchecked } from '../status/list-lookup.js';
import { type Machine, machinesFrom } from '../status/machine.js';
import { type Host, parseHost } from './host.js';
import { certnameFinder } from './match.js';

const namesOf = (machines: readonly { host: string }[]): string =>
  oneLine(someOf(distinct(machines.map(({ host }) => host)), 6), 600);

/** What to say of the machines that a filter could not judge. */
export function notJudged(machines: readonly { host: string }[]): Unchecked | undefined {
  if (machines.length === 0) return undefined;
  return {
    message: `Some machines were left out. No check-in says whether they match: ${namesOf(machines)}.`,
    hint: '"papply fleet status" with no filter shows how they are. papply 1.1.0 sends no facts.',
  };
}

/** A machine chooses its own name, and must not choose a user or a port with it. */
const isPlainName = ({ host }: Machine): boolean => orUndefined(() => parseHost(host).address) === host;

/** `leftOut` are those that may have been meant too. */
interface Targets {
  hosts: Host[];
  leftOut: string[];
}

/** Whoever can write to the store could otherwise have an operator log in to a host of theirs. */
function vouchedFor(matched: readonly Machine[], all: readonly Machine[], { emit }: Io): Targets {
  const hasList = all.some(({ acceptance }) => acceptance);
  const isVouched = (machine: Machine): boolean =>
    isPlainName(machine) && (!hasList || machine.acceptance === 'accepted');
  const others = matched.filter((machine) => !isVouched(machine));
  const why = hasList ? 'their check-ins are not signed by an accepted key' : 'they are not valid host names';
  if (others.length > 0) emit('warning', `Left out, since ${why}: ${namesOf(others)}.`);
  const names = distinct(matched.filter(isVouched).map(({ host }) => host));
  return { hosts: names.map((name) => parseHost(name)), leftOut: others.map(({ host }) => host) };
}

/** The hosts that were named keep their spelling. One that the store does not show has left the node list. */
function amongNamed(named: readonly Host[], matched: readonly Machine[], all: readonly Machine[], io: Io): Targets {
  const shown = new Set(all.map(({ host }) => host));
  const certnameOf = certnameFinder([...shown]);
  const nameOf = (host: Host): string => (shown.has(host.name) ? host.name : (certnameOf(host) ?? host.name));
  const leftOut = named.map(nameOf).filter((name) => !shown.has(name));
  if (leftOut.length > 0) io.emit('warning', `Left out, as removed from the node list: ${someOf(leftOut)}.`);
  const names = new Set(matched.map(({ host }) => host));
  return { hosts: named.filter((host) => names.has(nameOf(host))), leftOut };
}

/** The machines that match. If the query has hosts, it is those of them. */
export async function hostsFromStore(
  query: StoreQuery,
  filters: readonly Filter[],
  listOptions: ListOptions,
  io: Io,
): Promise<Targets> {
  io.emit('step', 'Reading the check-ins');
  const onlyThese = query.hosts.length > 0;
  const { hosts: reports, unchecked } = await showByList(listOptions, io, (list) =>
    readReports({ ...query, onlyThese, list }, false, io.signal),
  );
  if (unchecked) {
    const hint = `${unchecked.hint} To do without the store, name the hosts.`;
    throw new Failure('verify', `No host was taken from the store. ${unchecked.message}`, { hint });
  }
  const all = machinesFrom(reports, Date.now()).filter(({ stray, departed }) => onlyThese || !(stray || departed));
  const { matched, unknown } = matching(all, filters, ({ status }) => status);
  const unsure = notJudged(unknown);
  if (unsure) io.emit('warning', `${unsure.message}\n${unsure.hint}`);
  const { hosts, leftOut } = onlyThese ? amongNamed(query.hosts, matched, all, io) : vouchedFor(matched, all, io);
  if (hosts.length > 0) return { hosts, leftOut: distinct([...unknown.map(({ host }) => host), ...leftOut]) };
  throw new Failure('settings', 'The store has no machine to log in to.', {
    hint: '"papply fleet status" shows what it has.',
  });
}
