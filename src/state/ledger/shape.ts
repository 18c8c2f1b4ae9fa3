import type { FolderFacts } from '../../contract/folder.js';
import type { Rejection } from '../../contract/hold.js';
import type { RunResult } from '../../contract/run-record.js';

/** A release on disk, and the names that it is applied under. */
export interface ReleaseRef {
  id: string;
  url: string;
  branch: string;
  environment: string;
  commit: string;
  /** The tag whose signature it was accepted for. */
  tag?: string;
  /** Set for a snapshot. Its `commit` is then the snapshot's name, and its `branch` the environment's. */
  folder?: FolderFacts;
}

/** How the machine was before a new commit. */
export interface Baseline {
  /** The health checks that failed, and those of them that could not even be started. */
  failing: string[];
  missing: string[];
  /** Whether the commit came from a server. */
  reachable: boolean;
}

/** A release, and how a run came to apply it. */
export interface ChosenRelease extends ReleaseRef {
  /** Who chose the branch, as a run record's `branchFrom` says it. */
  from: string | null;
  /** A flag or a pin named this commit, so it may never have been on the branch. It is unset for a fallback. */
  offBranch?: boolean;
  /** It is a folder that is only being tried. */
  tried?: boolean;
  /** Set until the health checks have cleared it, so that a kill cannot make a broken machine the baseline. */
  baseline?: Baseline;
}

export interface AppliedRelease extends ChosenRelease {
  /** Counts the commits in the order in which they first reached the machine. */
  serial: number;
  /** Its last whole run had no failed resource, and passed its health checks. */
  good: boolean;
  /** The machine was taken back past it, and has not come forward again. */
  undone: boolean;
}

/** One branch of one repository. */
export type RepoBranch = Pick<ReleaseRef, 'url' | 'branch'>;

/** What this machine has applied, and so what it may go back to. */
export interface Ledger {
  /** The releases that a real run began to apply, newest first. */
  applied: AppliedRelease[];
  /** A folder that was tried since. It stays out of `applied`, so that nothing ever goes back to it. */
  trial: ChosenRelease | null;
  /** The release of a run that has not ended, or was killed. It counts as applied until that is shown to be wrong. */
  inFlight: ChosenRelease | null;
  /** The commits that only a pin or --ignore-rejected may apply, newest first. */
  rejected: Rejection[];
  /** The branch that was last chosen with no flag and no pin, and whether the remote's HEAD chose it. */
  usual: (RepoBranch & { isHead: boolean }) | null;
  /** The release that the classifier last ran from. */
  classifier: ReleaseRef | null;
  /** What `papply fetch` prepared for a later run. */
  fetched: ReleaseRef | null;
  /** The releases that were on disk when the ledger was lost. */
  spared: string[];
  /** Stands for the last real run, if that was whole and applied the wanted commit. --if-changed compares with it. */
  lastGoodKey: string | null;
  /** Stands for the last thing that was tried, whatever came of it. The daemon's polls compare with it. */
  lastAttemptKey: string | null;
}

export type LedgerEvent =
  | { kind: 'began'; release: ChosenRelease }
  /** The result is null if Puppet never began to apply. */
  | { kind: 'ended'; result: RunResult | null; key?: string }
  | { kind: 'crashed' }
  | { kind: 'rejected'; rejection: Rejection }
  | { kind: 'accepted'; commit: string }
  | { kind: 'attempted'; key: string | null }
  | { kind: 'classified'; release: ReleaseRef }
  | { kind: 'fetched'; release: ReleaseRef };
