// Was the commit good? A run decides that once, and puts it in its record. The ledger and promotion read it.
import { failsOwnCheck, type HealthReport } from '../contract/health.js';
import { type ReadRecord, RUN_RESULTS, type RunResult } from '../contract/run-record.js';
import { isFromSignal } from '../system/failure.js';

/** What is known once Puppet has begun to apply a release, and has ended. */
export interface Ending {
  trial: boolean;
  /** Set if Puppet, or the run, failed. */
  exitCode?: number;
  /** Whether Puppet got to the end of the catalog. */
  completed: boolean;
  health?: HealthReport | null;
  /** Whether auto-rollback is watching this commit, and whether a check that passed before it fails now. */
  watched: boolean;
  brokeCheck: boolean;
}

export function judgeCommit({ trial, exitCode, completed, health, watched, brokeCheck }: Ending): RunResult {
  if (trial || isFromSignal(exitCode ?? 0)) return 'unproved';
  // Checks that pass on half a catalog do not clear a commit.
  if (brokeCheck || (watched && !completed)) return 'suspect';
  return exitCode !== undefined || failsOwnCheck(health) ? 'failed' : 'good';
}

const NOT_THE_CODE = ['no-collector-source', 'first-collection', 'puppet-changed', 'moved-back', 'node-list'];

/** Whether a run failed for what lies outside the code, so that no other commit would have done better. */
export function failedOutsideCode({ outageSince, error }: ReadRecord): boolean {
  return outageSince !== null || NOT_THE_CODE.includes(error?.kind ?? '');
}

/** What a run says of the commit or folder that it applied, or null if it applied none. */
export function resultOf(run: ReadRecord): RunResult | null {
  if (!(run.commit ?? run.snapshot) || run.noop || run.outcome === 'skipped') return null;
  return RUN_RESULTS.find((each) => each === run.result) ?? inferredResult(run);
}

/** For a run that was killed, and for the records of 1.0.0 and 1.1.0. */
function inferredResult(run: ReadRecord): RunResult {
  const { trial, seconds, exitCode, resources, error, fallback, health, rolledBack } = run;
  // The error of a run that fell back, or went back, is about another commit.
  const errorIsAboutOtherCommit = rolledBack !== null || (fallback && error?.stage !== 'apply');
  if (seconds === null || (errorIsAboutOtherCommit && error && !resources)) return 'unproved';
  const failed = Boolean(resources?.failed) || (error !== null && !errorIsAboutOtherCommit) || isFromSignal(exitCode);
  const unwatched = { completed: true, watched: false, brokeCheck: false };
  return judgeCommit({ trial, exitCode: failed ? exitCode : undefined, health, ...unwatched });
}
