import * as z from 'zod/mini';
import { failedRefresh } from '../../contract/bad-change.js';
import { text } from '../../contract/fields.js';
import { folderFacts } from '../../contract/folder.js';
import { type Rejection, rejection } from '../../contract/hold.js';
import type { ReadRecord, RunResult } from '../../contract/run-record.js';
import type { Finding } from '../../rules/bad-change.js';

const orNull = <T extends z.ZodMiniType>(schema: T): z.ZodMiniDefault<z.ZodMiniNullable<T>> =>
  z._default(z.nullable(schema), null);

/** A release on disk, and the names that it is applied under. */
const releaseRef = z.object({
  id: z.string(),
  url: z.string(),
  branch: z.string(),
  environment: z.string(),
  commit: z.string(),
  /** The tag whose signature it was accepted for. */
  tag: z.optional(z.string()),
  /** Set for a snapshot. Its `commit` is then the snapshot's name, and its `branch` the environment's. */
  folder: z.optional(folderFacts),
});
export type ReleaseRef = z.infer<typeof releaseRef>;

/** How the machine was before a new commit. */
const baseline = z.object({
  /** The health checks that failed, and those of them that could not even be started. */
  failing: z.array(z.string()),
  missing: z.array(z.string()),
  /** Whether the commit came from a server. */
  reachable: z.boolean(),
});
export type Baseline = z.infer<typeof baseline>;

/** A release, and how a run came to apply it. */
const chosenRelease = z.extend(releaseRef, {
  /** Who chose the branch, as a run record's `branchFrom` says it. */
  from: z._default(text, null),
  /** A flag or a pin named this commit, so it may never have been on the branch. It is unset for a fallback. */
  offBranch: z.optional(z.boolean()),
  /** It is only being tried: a folder, or a tree that a trial's own flags made. */
  tried: z.optional(z.boolean()),
  /** Set until the health checks have cleared it, so that a kill cannot make a broken machine the baseline. */
  baseline: z.optional(baseline),
});
export type ChosenRelease = z.infer<typeof chosenRelease>;

const appliedRelease = z.extend(chosenRelease, {
  /** Counts the commits in the order in which they first reached the machine. */
  serial: z._default(z.number(), 0),
  /** Its last whole run had no failed resource, and passed its health checks. */
  good: z._default(z.boolean(), true),
  /** Whether any run of the commit was. Until then, some of its changes may be yet to come. */
  everGood: z._default(z.boolean(), true),
  /** The machine was taken back past it, and has not come forward again. */
  undone: z._default(z.boolean(), false),
});
export type AppliedRelease = z.infer<typeof appliedRelease>;

/** One branch of one repository. */
export type RepoBranch = Pick<ReleaseRef, 'url' | 'branch'>;

/** applied.json: what this machine has applied, and so what it may go back to. */
export const ledgerFile = z.object({
  /** The releases that a real run began to apply, newest first. */
  applied: z.array(appliedRelease),
  /** A tree that was tried since. It stays out of `applied`, so that nothing ever goes back to it. */
  trial: orNull(chosenRelease),
  /** The release of a run that has not ended, or was killed. It counts as applied until that is shown to be wrong. */
  inFlight: orNull(chosenRelease),
  /** The commits that only a pin or --ignore-rejected may apply, newest first. */
  rejected: z._default(z.array(rejection), () => []),
  /** Newest first. `resources` has their public names, and `keys` a digest of each real one. */
  failedRefreshes: z._default(z.array(z.extend(failedRefresh, { keys: z.array(z.string()) })), () => []),
  /** The commits that have been checked for all of those bad changes. */
  reviewed: z._default(z.array(z.string()), () => []),
  /** The branch last chosen with no flag and no pin, whose releases are kept, and whether the remote's HEAD chose it. */
  usual: orNull(z.object({ url: z.string(), branch: z.string(), isHead: z.boolean() })),
  /** The release that the classifier last ran from. */
  classifier: orNull(releaseRef),
  /** What `papply fetch` prepared for a later run. */
  fetched: orNull(releaseRef),
  /** The releases that were on disk when the ledger was lost. */
  spared: z._default(z.array(z.string()), () => []),
  /** Stands for the last real run, if that was whole and applied the wanted commit. --if-changed compares with it. */
  lastGoodKey: orNull(z.string()),
  /** Stands for the last thing that was tried, whatever came of it. The daemon's polls compare with it. */
  lastAttemptKey: orNull(z.string()),
});
export type Ledger = z.infer<typeof ledgerFile>;

export type LiftedList = 'rejected' | 'failedRefreshes';

export type LedgerEvent =
  | { kind: 'began'; release: ChosenRelease }
  /** The result is null if Puppet never began to apply. */
  | { kind: 'ended'; result: RunResult | null; key?: string }
  | { kind: 'crashed' }
  | { kind: 'rejected'; rejection: Rejection }
  | { kind: 'lifted'; list: LiftedList; commit: string }
  /** What Puppet did with the release that is in flight. */
  | { kind: 'refreshed'; report: Pick<ReadRecord, 'changes' | 'refreshes'> }
  | { kind: 'reviewed'; findings: Finding[] }
  | { kind: 'attempted'; key: string | null }
  | { kind: 'classified'; release: ReleaseRef }
  | { kind: 'fetched'; release: ReleaseRef };
