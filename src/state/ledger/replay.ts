import { join } from 'node:path';
import * as z from 'zod/mini';
import { folderFacts } from '../../contract/folder.js';
import { rejectionOf } from '../../contract/hold.js';
import type { ReadRecord } from '../../contract/run-record.js';
import { resultOf } from '../../rules/run-result.js';
import { namesIn } from '../../system/files/files.js';
import { readJson } from '../../system/text/json.js';
import { readEvents } from '../history/events.js';
import { unsavedKilledRun } from '../history/marker.js';
import { entries, readIntact } from '../history/store.js';
import type { Paths } from '../paths.js';
import { applyEvent, changeOf, EMPTY_LEDGER, lastApplied, refOf } from './ledger.js';
import type { ChosenRelease, Ledger, LedgerEvent } from './shape.js';

const description = z.object({
  id: z.string(),
  serial: z.number(),
  url: z.string(),
  commit: z.string(),
  branch: z.string(),
  folder: z.optional(folderFacts),
});
type OnDisk = z.infer<typeof description>;

/** Newest first. */
export function releasesOnDisk({ releases }: Paths): OnDisk[] {
  const names = namesIn(releases).filter((name) => name.endsWith('.json'));
  return names.flatMap((name) => readJson(join(releases, name), description) ?? []).sort((a, b) => b.serial - a.serial);
}

/** Oldest first, with undefined for a record that is damaged. */
function everyRun(paths: Paths): (ReadRecord | undefined)[] {
  const killed = unsavedKilledRun(paths);
  return [...entries(paths, 'history').toReversed().map(readIntact), ...(killed ? [killed] : [])];
}

function refFor(commit: string, run: ReadRecord | undefined, onDisk: readonly OnDisk[]): ChosenRelease | undefined {
  const release = onDisk.find((each) => each.commit === commit);
  if (!release) return undefined;
  const branch = (release.folder ? run?.environment : run?.branch) ?? release.branch;
  return { ...refOf({ ...release, branch, environment: run?.environment ?? branch }), from: run?.branchFrom ?? null };
}

function withRejections(ledger: Ledger, run: ReadRecord | undefined): Ledger {
  if (!run || run.noop) return ledger;
  if (run.heldBack === 'rejected') {
    // A folder has no wanted commit.
    const commit = run.wantedCommit ?? run.rolledBack?.from;
    if (!commit) return ledger;
    return applyEvent(ledger, { kind: 'rejected', rejection: { commit, reason: null, by: null, at: run.startedAt } });
  }
  const commit = run.snapshot ?? run.commit;
  const wasLetIn = commit && run.branchFrom !== 'pin' && !(run.snapshot && run.trial);
  return wasLetIn ? applyEvent(ledger, { kind: 'lifted', list: 'rejected', commit }) : ledger;
}

function replay(runs: ReturnType<typeof everyRun>, onDisk: readonly OnDisk[]): Ledger {
  return runs.reduce((before: Ledger, run) => {
    const ledger = withRejections(before, run);
    const code = run?.snapshot ?? run?.commit;
    if (run && (!code || run.noop)) return ledger;
    const found = code && refFor(code, run, onDisk);
    const tried = Boolean(run?.snapshot && run.trial);
    if (tried && !found) return ledger;
    const release = found && (tried ? { ...found, tried } : found);
    // After a run that cannot be accounted for, whatever came before it may be older code.
    if (!run || !release)
      return { ...EMPTY_LEDGER, rejected: ledger.rejected, failedRefreshes: ledger.failedRefreshes };
    const events: LedgerEvent[] = [
      { kind: 'began', release },
      { kind: 'refreshed', report: run },
      { kind: 'ended', result: resultOf(run) },
    ];
    return events.reduce(applyEvent, ledger);
  }, EMPTY_LEDGER);
}

/** Only the events have who rejected a commit and why, and those rejections that no run has met yet. */
function rejectionsInEvents(paths: Paths): Ledger {
  return readEvents(paths).reduceRight((ledger: Ledger, { kind, ref: commit, reason, by, at }) => {
    if (commit && kind === 'rejected') return applyEvent(ledger, { kind, rejection: { commit, reason, by, at } });
    return commit && kind === 'accepted' ? applyEvent(ledger, { kind: 'lifted', list: 'rejected', commit }) : ledger;
  }, EMPTY_LEDGER);
}

/** The ledger as far as the history tells it. */
export function replayHistory(paths: Paths): Ledger {
  const onDisk = releasesOnDisk(paths);
  const ledger = onDisk.length === 0 ? EMPTY_LEDGER : replay(everyRun(paths), onDisk);
  const logged = rejectionsInEvents(paths);
  const unlogged = ledger.rejected.filter(({ commit }) => !rejectionOf(logged, commit));
  return withRejectedChanges({ ...ledger, rejected: [...unlogged, ...logged.rejected] });
}

/** Neither 1.1.0 nor the history says what a rejected commit changed. That matters until the machine has moved past it. */
export function withRejectedChanges(ledger: Ledger): Ledger {
  const now = lastApplied(ledger);
  const rejected = ledger.rejected.map((each) => {
    const release = ledger.applied.find(({ commit }) => commit === each.commit);
    const isHeld = each.base === undefined && now && release && release.serial >= now.serial;
    return isHeld ? { ...each, ...changeOf(ledger, release) } : each;
  });
  return { ...ledger, rejected };
}

/** 1.0.0 did not note which releases were good, and kept only the commit of a run that did not end. */
export function migrateFirstFormat(old: Ledger, unfinished: string | null, paths: Paths): Ledger {
  const runs = everyRun(paths);
  const onDisk = releasesOnDisk(paths);
  const replayed = replay(runs, onDisk);
  const applied = old.applied.map((release, index) => {
    const results = runs.flatMap((run) => (run?.commit === release.commit && resultOf(run)) || []);
    const { serial = -index, from = null, undone = false } = replayed.applied.find(({ id }) => id === release.id) ?? {};
    return {
      ...release,
      serial,
      from,
      undone,
      good: results.findLast((result) => result !== 'unproved') !== 'failed',
    };
  });
  const itsRun = runs.findLast((run) => run?.wantedCommit === unfinished);
  const inFlight = (unfinished && refFor(unfinished, itsRun, onDisk)) || null;
  return { ...old, applied, inFlight, usual: replayed.usual };
}
