import { setMaxListeners } from 'node:events';
import * as z from 'zod/mini';
import type { CheckIn } from '../contract/check-in.js';
import { CHECK_IN_FORMAT, checkIn, MAX_CHECK_IN_KB } from '../contract/check-in.js';
import { orUndefined } from '../system/best-effort.js';
import { Failure, reasonOf, usage } from '../system/failure.js';
import { clip } from '../system/text/text.js';
import { isWebUrl } from '../system/web/url.js';
import { openFolder } from './folder.js';
import type { OpenStore, StoreAccess } from './store.js';
import { certnamesIn, fileNameOf } from './store.js';
import { withFirstRuns } from './text.js';

const MAX_CHECK_INS = 20_000;
const AT_ONCE = 16;
const MODEST = { depth: 50, characters: 10_000 };

/** One machine's file. The name is the file's, since that is what the server guards. */
export type Found = { certname: string } & ({ checkIn: CheckIn } | { problem: Failure });

const quickCheckIn = z.compile(checkIn);
const anyFormat = z.object({ format: z.int() });

const unreadable = (
  message: string,
  hint = 'Its next check-in replaces it. If there is no such machine, delete it.',
): Failure => new Failure('fetch', message, { hint });

/** Unknown fields are kept, and one that is absurdly deep or long would break what prints the whole fleet. */
function isModest(value: unknown, depth = 0): boolean {
  if (typeof value === 'string') return value.length <= MODEST.characters;
  if (typeof value !== 'object' || value === null) return true;
  return depth < MODEST.depth && Object.values(value).every((each) => isModest(each, depth + 1));
}

/** Runs that the reader has no use for need no checking. */
function dropOlderRuns(json: unknown, mostRuns: number): void {
  if (json instanceof Object && 'runs' in json && Array.isArray(json.runs)) json.runs.splice(mostRuns);
}

function parseCheckIn(certname: string, bytes: Buffer | undefined, mostRuns: number): CheckIn {
  if (!bytes) throw unreadable(`Its check-in is larger than ${MAX_CHECK_IN_KB} kB, the limit.`);
  const json = orUndefined((): unknown => JSON.parse(withFirstRuns(bytes, mostRuns)));
  dropOlderRuns(json, mostRuns);
  const data = isModest(json) ? quickCheckIn.safeParse(json).data : undefined;
  if (data?.certname === certname) return data;
  if (data) throw unreadable(`Its check-in is that of another machine, "${clip(data.certname, 80)}".`);
  if ((anyFormat.safeParse(json).data?.format ?? 0) > CHECK_IN_FORMAT)
    throw unreadable('Its check-in is from a newer papply.', 'Upgrade papply here.');
  throw unreadable('Its check-in is damaged.');
}

async function find(certname: string, store: OpenStore, mostRuns: number, signal: AbortSignal): Promise<Found> {
  try {
    return { certname, checkIn: parseCheckIn(certname, await store.read(fileNameOf(certname)), mostRuns) };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Failure && error.kind === 'outage') throw error;
    const cure = 'Check that it is a plain file, and that this reader may read it.';
    const problem =
      error instanceof Failure ? error : unreadable(`Its check-in cannot be read: ${reasonOf(error)}.`, cure);
    return { certname, problem };
  }
}

export interface Reading<T> {
  /** Picks the machines to read, of all that the store has. */
  choose?(certnames: readonly string[]): readonly string[];
  /** How many of each machine's newest runs are wanted, when there are this many machines. */
  mostRuns?(machines: number): number;
  /** What to keep of each, so that a large store need not fit in memory. */
  keep(found: Found): T;
}

/** Reads every check-in in a folder or on a server. A bad file is its own machine's problem. */
export async function readCheckIns<T>(
  location: string,
  access: StoreAccess,
  { choose = (all) => all, mostRuns = () => Number.POSITIVE_INFINITY, keep }: Reading<T>,
  signal: AbortSignal,
): Promise<T[]> {
  const store = isWebUrl(location)
    ? await (await import('./webdav-reader.js')).openServer(location, access, signal)
    : openFolder(location);
  const certnames = choose(certnamesIn(store.fileNames).sort(new Intl.Collator('en', { numeric: true }).compare));
  if (certnames.length > MAX_CHECK_INS)
    throw usage(
      `${location} holds ${certnames.length.toLocaleString('en')} check-ins, and the limit is ${MAX_CHECK_INS.toLocaleString('en')}.`,
      'Use several stores, or watch a fleet of this size with PuppetDB or Prometheus.',
    );
  // Node would take so many readers for a leak, and warn.
  setMaxListeners(0, signal);
  const runs = mostRuns(certnames.length);
  const kept: T[] = [];
  // The readers share one iterator, so each takes the next name that is free.
  const queue = certnames.entries();
  const reader = async (): Promise<void> => {
    try {
      for (const [index, certname] of queue) kept[index] = keep(await find(certname, store, runs, signal));
    } finally {
      // After an outage, the others must find nothing left to ask for.
      Array.from(queue);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, reader));
  return kept;
}
