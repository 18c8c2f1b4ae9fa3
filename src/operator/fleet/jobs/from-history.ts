import type { ReadRecord } from '../../../contract/run-record.js';
import type { HostConfig } from './host-config.js';

// What a host's history tells, where its status does not, as on 1.0.0. The runs come newest first.

/** A commit that a host has applied, and whether that went well. */
export interface Applied {
  branch: string;
  commit: string;
  good: boolean;
}

/** The tip of a branch, as a run saw it on the server. */
export interface Sighting {
  branch: string;
  commit: string;
  at: string;
  /** Set if the run may have been given an earlier commit with --ref. */
  unsure?: boolean;
}

function appliedIn(runs: readonly ReadRecord[]): Applied[] {
  return runs.flatMap(({ branch, commit, resources, noop, fallback, rolledBack, health, error }) => {
    if (!branch || !commit || !resources || noop) return [];
    // The error of a run that fell back, or went back, is about another commit.
    const blameless = fallback || Boolean(rolledBack) || !error;
    return { branch, commit, good: blameless && resources.failed === 0 && health?.ok !== false };
  });
}

export function currentIn(runs: readonly ReadRecord[]): Applied | null {
  return appliedIn(runs)[0] ?? null;
}

/** The last good commit that came before the current one on its branch. Each is judged by its latest run. */
export function lastGoodIn(runs: readonly ReadRecord[]): string | undefined {
  const applied = appliedIn(runs);
  const line = applied.filter(({ branch }) => branch === applied[0]?.branch);
  const earlier = line.slice(line.findLastIndex(({ commit }) => commit === line[0]?.commit) + 1);
  return earlier.find(({ commit }) => line.find((each) => each.commit === commit)?.good)?.commit;
}

/** A run wanted the tip, unless it was pinned, or the config kept it from asking. */
export function guessedSightings(runs: readonly ReadRecord[], config: HostConfig | undefined): Sighting[] {
  if (config?.offline || config?.refFrom) return [];
  return runs.flatMap(({ branch, branchFrom, wantedCommit: commit, startedAt: at }) =>
    branch && commit && branchFrom !== 'pin' ? { branch, commit, at, unsure: branchFrom === 'flag' } : [],
  );
}
