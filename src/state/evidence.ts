import * as z from 'zod/mini';
import { text } from '../contract/fields.js';
import { gotPastLock, uptime } from '../contract/run-record.js';
import { type Evidence, streak, triedCommit } from '../contract/status.js';
import { EMPTY_TALLY, evidenceIn, type Following, NAMED_BY, type Tally, tallyAfter } from '../rules/evidence.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { readJson, writeJson } from '../system/text/json.js';
import { entries, type HistoryEntry, readRecord } from './history/store.js';
import type { Paths } from './paths.js';

/** evidence.json: what the runs up to the one with this serial add up to. */
const storedTally = z.object({
  serial: z.number(),
  following: z.nullable(
    z.object({ branch: text, environment: text, namedBy: z.enum(NAMED_BY), classified: z.boolean() }),
  ),
  streak: z.nullable(
    z.extend(streak, { checked: z.boolean(), uptime: z.optional(uptime), modules: z.optional(z.string()) }),
  ),
  failedOn: z.array(z.string()),
  tried: z._default(z.array(triedCommit), () => []),
});

/** The stored tally, with the runs since added. So a kill, a full disk or a lost file hides nothing. */
function tallyOf(paths: Paths, runs: readonly HistoryEntry[]): Tally & { serial: number } {
  const serial = Math.max(0, ...runs.map((run) => run.serial));
  const stored = readJson(paths.evidence, storedTally);
  // One that is ahead of the history belongs to a history that was deleted.
  const start = stored && stored.serial <= serial ? stored : { ...EMPTY_TALLY, serial: 0 };
  const newer = runs.filter((run) => run.serial > start.serial && gotPastLock(run));
  const oldestFirst = newer.sort((a, b) => a.serial - b.serial).map(readRecord);
  return { ...oldestFirst.reduce<Tally>(tallyAfter, start), serial };
}

/** It takes no lock. `runs` are the history and the attempts. */
export function readEvidence(paths: Paths, runs: readonly HistoryEntry[]): Evidence {
  return evidenceIn(tallyOf(paths, runs));
}

export function readFollowing(paths: Paths): Following | null {
  return tallyOf(paths, entries(paths, 'history', 'attempts')).following;
}

/** Stores the tally, which outlasts the records that it was made from. It needs the lock. */
export function keepEvidence(paths: Paths, emit: Emit): void {
  const runs = entries(paths, 'history', 'attempts');
  // A reboot would lose the records that wait in memory, and their serials would be given out again.
  if (runs.some(({ stem }) => stem.startsWith(paths.spill.history))) return;
  bestEffort(`write ${paths.evidence}`, emit, () => writeJson(paths.evidence, tallyOf(paths, runs)));
}

/** Takes commits that an operator has lifted off those that count as failed. It needs the lock. */
export function forgetFailures(commits: readonly string[], paths: Paths): void {
  const tally = tallyOf(paths, entries(paths, 'history', 'attempts'));
  const failedOn = tally.failedOn.filter((failed) => !commits.some((commit) => failed.startsWith(commit)));
  if (failedOn.length < tally.failedOn.length) writeJson(paths.evidence, { ...tally, failedOn });
}
