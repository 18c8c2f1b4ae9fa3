import type { ReadRecord } from '../contract/run-record.js';
import { lastWholeRun } from '../state/history/store.js';
import { lastApplied } from '../state/ledger/ledger.js';
import type { Ledger } from '../state/ledger/shape.js';
import type { Paths } from '../state/paths.js';

/** A run that never got that far does not change which push came last. One whose record is damaged may have. */
function sawTheCode({ outageSince, wantedCommit, dir, error }: ReadRecord): boolean {
  return !outageSince && Boolean(wantedCommit || dir || error?.stage === 'apply');
}

/** The commit that was last pushed, if it could not be applied, so that the machine is still on the good one before it. */
export function failedPush(ledger: Ledger, paths: Paths): string | undefined {
  const current = lastApplied(ledger);
  const run = lastWholeRun(paths, sawTheCode);
  if (!current?.good || !run?.wantedCommit) return undefined;
  if ((run.wantedBranch ?? run.branch) !== current.branch) return undefined;
  return run.wantedCommit === current.commit || run.heldBack === 'window' ? undefined : run.wantedCommit;
}
