// Fetches the node list while the machines are being read, and only once something shows that it is needed.
import type { Members } from '../../../node-list/list.js';
import type { Io } from '../../../system/events.js';
import { asFailure, Failure } from '../../../system/failure.js';
import { fetchNodeList, type ListOptions, noList, withListRemote } from '../../git/node-list.js';
import type { HostResult } from '../result.js';

/** How long a view waits for the list, so that a git server that hangs does not take the view away. */
const LIST_SECONDS = 30;

/** `mayHaveNone` is set if the only problem is that a branch which nobody named is not there. */
type Found = { members?: Members; problem?: Failure; mayHaveNone?: boolean };

async function find(options: ListOptions, io: Io): Promise<Found> {
  try {
    return await withListRemote(options, io, async (remote) => {
      const list = await fetchNodeList(remote);
      if (!list) return { problem: noList(remote), mayHaveNone: options.nodes === undefined };
      return { members: { policy: list.policy, nodes: list.nodes, removed: list.removed } };
    });
  } catch (error) {
    return { problem: asFailure(error, 'fetch') };
  }
}

export interface ListLookup {
  /** Begins the fetch, unless it has begun. It never rejects. */
  fetch(): Promise<Members | undefined>;
  /** The list, if anything has asked for it. */
  fetched(): Promise<Members | undefined>;
}

type Read<T> = (list: ListLookup) => Promise<T[]>;

async function readBeside<T>(read: Read<T>, atOnce: boolean, begin: () => Promise<Found>): Promise<[T[], Found]> {
  let finding = atOnce ? begin() : undefined;
  const fetched = async (): Promise<Members | undefined> => (await finding)?.members;
  const fetch = (): Promise<Members | undefined> => {
    finding ??= begin();
    return fetched();
  };
  // Its scratch repository must go, even if the store cannot be read.
  const hosts = await read({ fetch, fetched }).finally(fetched);
  return [hosts, (await finding) ?? {}];
}

/** For a gate, which always looks for the list, and throws if there may be one that it cannot have. */
export async function readByList<T>(options: ListOptions, io: Io, read: Read<T>): Promise<T[]> {
  const [hosts, { problem, mayHaveNone }] = await readBeside(read, true, () => find(options, io));
  if (problem && !mayHaveNone) throw problem;
  return hosts;
}

/** What a view could not check, and how to fix that. The message's first sentence can stand alone. */
export type Unchecked = Pick<Failure, 'message' | 'hint'>;

/** For a view, which shows the machines whatever becomes of the list. */
export async function showByList<T extends HostResult>(
  options: ListOptions,
  io: Io,
  read: Read<T>,
): Promise<{ hosts: T[]; unchecked?: Unchecked }> {
  const findInTime = (): Promise<Found> => {
    const late = new AbortController();
    const hint = 'Check that the git server is up, and reachable from here.';
    const failure = new Failure('fetch', `The node list did not arrive in ${LIST_SECONDS} seconds.`, { hint });
    const timer = setTimeout(() => late.abort(failure), LIST_SECONDS * 1000);
    return find(options, { ...io, signal: AbortSignal.any([io.signal, late.signal]) }).finally(() =>
      clearTimeout(timer),
    );
  };
  const isNamed = (options.repo ?? options.nodes) !== undefined;
  const [hosts, { problem, mayHaveNone }] = await readBeside(read, isNamed, findInTime);
  if (!problem || (mayHaveNone && !hosts.some(({ acceptance }) => acceptance))) return { hosts };
  const hint = problem.hint ?? 'Check that "papply nodes list" works here.';
  return { hosts, unchecked: { message: `Signatures were not checked. ${problem.message}`, hint } };
}
