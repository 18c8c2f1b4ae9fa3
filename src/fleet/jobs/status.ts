import { fromRecord, type HostOutcomeDetail, type HostResult } from '../result.js';
import type { HostJob } from '../visit.js';
import { statusOf } from './host-status.js';

export const statusJob: HostJob = async (session) => {
  const { lastRun, lastCheckAt, running, disabled, pin } = await statusOf(session);
  const detail: HostOutcomeDetail = lastRun ? fromRecord(lastRun) : { outcome: 'never-ran', run: null, error: null };
  return { ...detail, running: running !== null, disabled, pin, lastCheckAt };
};

/** Each branch's commit, as the host that looked at it last saw it. A pinned host may not have looked at all. */
function newestCommits(results: readonly HostResult[]): Map<string, string> {
  const sightings = results.flatMap(({ run, lastCheckAt }) =>
    run?.branch && run.wantedCommit && run.branchFrom !== 'pin'
      ? [{ branch: run.branch, commit: run.wantedCommit, at: lastCheckAt ?? run.startedAt }]
      : [],
  );
  sightings.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return new Map(sightings.map(({ branch, commit }) => [branch, commit]));
}

/** Marks the hosts whose last run did not apply the newest commit that any of them has seen on that branch. */
export function markBehind(results: readonly HostResult[]): HostResult[] {
  const newest = newestCommits(results);
  return results.map((result) => {
    const { run } = result;
    if (!run) return result.outcome === 'never-ran' ? { ...result, behind: false } : result;
    const commit = newest.get(run.branch ?? '');
    const onlyPreviewed = run.outcome === 'pending';
    return { ...result, behind: commit !== undefined && (run.commit !== commit || onlyPreviewed) };
  });
}
