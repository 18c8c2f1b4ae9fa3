import * as z from 'zod/mini';
import { CHECK_IN_FORMAT, type CheckIn, checkIn, MAX_CHECK_IN_KB } from '../contract/check-in.js';
import type { RunSummary } from '../contract/history.js';
import { signerOf } from '../node-list/signing.js';
import { orUndefined } from '../system/best-effort.js';
import { Failure, reasonOf } from '../system/failure.js';
import { clip } from '../system/text/text.js';
import { type CheckInFile, fileName } from './names.js';
import type { Store } from './store.js';

const VALUE_LIMITS = { depth: 50, characters: 10_000 };

/** No string in JSON holds a bare line break, so this is found only between two runs. */
const BETWEEN_RUNS = '\n,';
const END = ']}\n';

/** Plain JSON, with the runs last and one a line. They are most of a store, and most readers want none. */
export function checkInText({ runs, ...rest }: CheckIn): string {
  const list = runs.map((run) => JSON.stringify(run)).join(BETWEEN_RUNS);
  return `${JSON.stringify(rest).slice(0, -1)},"runs":[${list}${END}`;
}

/** The same JSON without the runs after the first. A file that was cut short stays so. */
export function withFirstRun(bytes: Buffer): string {
  const cut = bytes.indexOf(BETWEEN_RUNS);
  const isWhole = bytes.subarray(-END.length).toString() === END;
  return cut >= 0 && isWhole ? bytes.toString('utf8', 0, cut) + END : bytes.toString();
}

/** What says which commit a run applied, and whether that changed anything. */
export type BriefRun = Pick<RunSummary, 'startedAt' | 'commit' | 'subject' | 'rolledBack'> & { changed: unknown[] };

/** `olderRuns` are those beyond the ones that the reader asked for, if it asked for any. */
export interface Read {
  checkIn: CheckIn;
  olderRuns?: BriefRun[];
}

/** Why a file gave no check-in. */
export interface Unreadable {
  problem: Pick<Failure, 'message' | 'hint'>;
  /** Set if it may have been read while it was being replaced. */
  worthRetry?: boolean;
  /** Set if it is whole JSON, and was never a check-in under this name. */
  stray?: boolean;
}

/** Compiled on first use, so that a run, which only writes, does not pay for it. */
let compiledSchema: typeof checkIn | undefined;
const anyFormat = z.object({ format: z.int() });
const anyCheckIn = z.object({ format: z.int(), certname: z.string() });

const DAMAGED = 'Its check-in is damaged.';
const MOVE_IT = 'If no machine has this name, move the file out of the store.';

export const OR_DELETE_IT = 'Its next check-in replaces it. If there is no such machine, delete it.';

export const unreadable = (message: string, hint = OR_DELETE_IT): Unreadable => ({ problem: { message, hint } });

/** Unknown fields are kept, and one that is absurdly deep or long would break what prints the whole fleet. */
function isWithinLimits(value: unknown, depth = 0): boolean {
  if (typeof value === 'string') return value.length <= VALUE_LIMITS.characters;
  if (typeof value !== 'object' || value === null) return true;
  return depth < VALUE_LIMITS.depth && Object.values(value).every((each) => isWithinLimits(each, depth + 1));
}

/** For whole JSON that is not the check-in that its name promises. */
function whatElse(json: unknown, certname: string): Unreadable {
  const owner = anyCheckIn.safeParse(json).data?.certname ?? certname;
  if (owner !== certname)
    return { ...unreadable(`Its check-in belongs to another machine, "${clip(owner, 80)}".`, MOVE_IT), stray: true };
  const format = anyFormat.safeParse(json).data?.format;
  if (format === undefined) return { ...unreadable('Its file is JSON, but not a check-in.', MOVE_IT), stray: true };
  if (format > CHECK_IN_FORMAT) return unreadable('Its check-in is from a newer papply.', 'Upgrade papply here.');
  return unreadable(DAMAGED);
}

const isText = (value: unknown): value is string =>
  typeof value === 'string' && value.length <= VALUE_LIMITS.characters;

/** By hand, since a schema would copy each of a large store's 300,000 runs. */
function isBriefRun(run: unknown): run is BriefRun {
  const { startedAt, commit, subject, rolledBack, changed } = Object(run) as Record<keyof BriefRun, unknown>;
  return (
    isText(startedAt) &&
    (commit === null || isText(commit)) &&
    (subject === null || isText(subject)) &&
    (rolledBack === null || isText(Object(rolledBack).from)) &&
    Array.isArray(changed)
  );
}

function parseCheckIn(certname: string, bytes: Buffer, mostRuns: number): Read | Unreadable {
  const json = orUndefined((): unknown => JSON.parse(mostRuns > 0 ? bytes.toString() : withFirstRun(bytes)));
  if (json === undefined) return { ...unreadable(DAMAGED), worthRetry: true };
  const older: unknown[] =
    json instanceof Object && 'runs' in json && Array.isArray(json.runs) ? json.runs.splice(mostRuns) : [];
  compiledSchema ??= z.compile(checkIn);
  const data = isWithinLimits(json) ? compiledSchema.safeParse(json).data : undefined;
  if (data?.certname !== certname) return whatElse(json, certname);
  return mostRuns > 0 && older.length > 0 ? { checkIn: data, olderRuns: older.filter(isBriefRun) } : { checkIn: data };
}

/** A store that is being read, and how many of each machine's newest runs are wanted. */
export interface Reading {
  store: Store;
  mostRuns: number;
  signal: AbortSignal;
  /** Whether an installation is known to have been replaced, whatever its times say. */
  isRetired?(checkIn: CheckIn): Promise<boolean>;
}

/** It throws only for what concerns the whole store. */
export async function readCheckInFile(
  file: CheckInFile,
  { store, mostRuns, signal }: Reading,
): Promise<Read | Unreadable> {
  try {
    const bytes = await store.get(fileName(file), MAX_CHECK_IN_KB * 1024);
    if (!bytes) return unreadable(`Its check-in is larger than ${MAX_CHECK_IN_KB} kB, the limit.`);
    // First, or all that was parsed would wait with it, and outlive a garbage collection.
    const signer = await signerOf(bytes);
    const found = parseCheckIn(file.certname, bytes, mostRuns);
    if ('checkIn' in found && 'key' in found.checkIn) found.checkIn.key = signer;
    return found;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Failure && error.kind === 'outage') throw error;
    const hint = 'Check that it is a plain file, and that this reader may read it.';
    const message = `Its check-in cannot be read: ${reasonOf(error)}.`;
    return { problem: error instanceof Failure ? error : { message, hint }, worthRetry: true };
  }
}
