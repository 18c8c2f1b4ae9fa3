import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import * as z from 'zod/mini';
import { CHECK_IN_FORMAT, type CheckIn, checkIn, MAX_CHECK_IN_KB } from '../contract/check-in.js';
import { orUndefined } from '../system/best-effort.js';
import { Failure, reasonOf, usage } from '../system/failure.js';
import { clip } from '../system/text/text.js';
import { isWebUrl } from '../system/web/url.js';
import { folderStore } from './folder.js';
import type { Store, StoreAccess } from './store.js';
import { webdavStore } from './webdav.js';

const MAX_CHECK_INS = 20_000;
const AT_ONCE = 16;
const VALUE_LIMITS = { depth: 50, characters: 10_000 };

/** Anything else in the store, such as an upload in progress, is no check-in. */
const FILE_NAME = /^(?!\.)([^/\p{C}]+)\.json$/u;

/** No string in JSON holds a bare line break, so this is found only between two runs. */
const BETWEEN_RUNS = '\n,';
const END = ']}\n';

/** Plain JSON, with the runs last and one a line. They are most of a store, and most readers want only the first few. */
export function checkInText({ runs, ...rest }: CheckIn): string {
  const list = runs.map((run) => JSON.stringify(run)).join(BETWEEN_RUNS);
  return `${JSON.stringify(rest).slice(0, -1)},"runs":[${list}${END}`;
}

/** The same JSON without the runs after the first `count`, or after the first one. A file that was cut short stays so. */
export function withFirstRuns(bytes: Buffer, count: number): string {
  let cut = bytes.indexOf(BETWEEN_RUNS);
  for (let kept = 1; kept < count && cut >= 0; kept++) cut = bytes.indexOf(BETWEEN_RUNS, cut + 1);
  const isWhole = bytes.subarray(-END.length).toString() === END;
  return cut >= 0 && isWhole ? bytes.toString('utf8', 0, cut) + END : bytes.toString();
}

function openStore(location: string, access: StoreAccess, signal: AbortSignal): Promise<Store> | Store {
  return isWebUrl(location) ? webdavStore(location, access, signal) : folderStore(location);
}

/** Replaces a machine's check-in within `seconds`. No signal stops it: a run that was stopped checks in too. */
export async function writeCheckIn(
  location: string,
  access: StoreAccess,
  data: CheckIn,
  seconds: number,
): Promise<void> {
  const name = `${data.certname}.json`;
  if (!FILE_NAME.test(name))
    throw new Failure('settings', `The certname "${data.certname}" cannot name a file.`, { hint: 'Set certname.' });
  const store = await openStore(location, access, new AbortController().signal);
  await store.put(name, checkInText(data), seconds);
}

/** One machine's file. The name is the file's, since that is what the server guards. */
export type StoredCheckIn = { certname: string } & ({ checkIn: CheckIn } | { problem: Failure });

/** Compiled on first use, so that a run, which only writes, does not pay for it. */
let compiledSchema: typeof checkIn | undefined;
const anyFormat = z.object({ format: z.int() });

const unreadable = (
  message: string,
  hint = 'Its next check-in replaces it. If there is no such machine, delete it.',
): Failure => new Failure('fetch', message, { hint });

/** Unknown fields are kept, and one that is absurdly deep or long would break what prints the whole fleet. */
function isWithinLimits(value: unknown, depth = 0): boolean {
  if (typeof value === 'string') return value.length <= VALUE_LIMITS.characters;
  if (typeof value !== 'object' || value === null) return true;
  return depth < VALUE_LIMITS.depth && Object.values(value).every((each) => isWithinLimits(each, depth + 1));
}

function parseCheckIn(certname: string, bytes: Buffer | undefined, mostRuns: number): CheckIn {
  if (!bytes) throw unreadable(`Its check-in is larger than ${MAX_CHECK_IN_KB} kB, the limit.`);
  const json = orUndefined((): unknown => JSON.parse(withFirstRuns(bytes, mostRuns)));
  // Runs that the reader has no use for need no checking.
  if (json instanceof Object && 'runs' in json && Array.isArray(json.runs)) json.runs.splice(mostRuns);
  compiledSchema ??= z.compile(checkIn);
  const data = isWithinLimits(json) ? compiledSchema.safeParse(json).data : undefined;
  if (data?.certname === certname) return data;
  if (data) throw unreadable(`Its check-in is that of another machine, "${clip(data.certname, 80)}".`);
  if ((anyFormat.safeParse(json).data?.format ?? 0) > CHECK_IN_FORMAT)
    throw unreadable('Its check-in is from a newer papply.', 'Upgrade papply here.');
  throw unreadable('Its check-in is damaged.');
}

async function readOne(certname: string, store: Store, mostRuns: number, signal: AbortSignal): Promise<StoredCheckIn> {
  try {
    const bytes = await store.get(`${certname}.json`, MAX_CHECK_IN_KB * 1024);
    return { certname, checkIn: parseCheckIn(certname, bytes, mostRuns) };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Failure && error.kind === 'outage') throw error;
    const hint = 'Check that it is a plain file, and that this reader may read it.';
    const problem =
      error instanceof Failure ? error : unreadable(`Its check-in cannot be read: ${reasonOf(error)}.`, hint);
    return { certname, problem };
  }
}

export interface ReadOptions<T> {
  /** Picks the machines to read, of all that the store has. */
  choose(certnames: readonly string[]): readonly string[];
  /** How many of each machine's newest runs are wanted, when there are this many machines. */
  mostRuns?(machines: number): number;
  /** What to keep of each, so that a large store need not fit in memory. */
  keep(stored: StoredCheckIn): T;
}

/** Reads every check-in in a folder or on a server. A bad file is its own machine's problem. */
export async function readCheckIns<T>(
  location: string,
  access: StoreAccess,
  { choose, mostRuns = () => Number.POSITIVE_INFINITY, keep }: ReadOptions<T>,
  signal: AbortSignal,
): Promise<T[]> {
  const store = await openStore(location, access, signal);
  const present = new Set((await store.list()).flatMap((name) => FILE_NAME.exec(name)?.[1] ?? []));
  const certnames = choose([...present].sort(new Intl.Collator('en', { numeric: true }).compare));
  if (certnames.length > MAX_CHECK_INS)
    throw usage(
      `${location} holds ${certnames.length.toLocaleString('en')} check-ins, and the limit is ${MAX_CHECK_INS.toLocaleString('en')}.`,
      'Use several stores, or watch a fleet of this size with PuppetDB or Prometheus.',
    );
  // Node would take so many readers for a leak, and warn.
  setMaxListeners(0, signal);
  const runs = mostRuns(certnames.length);
  return pMap(certnames, async (name) => keep(await readOne(name, store, runs, signal)), { concurrency: AT_ONCE });
}
