import type { Status } from '../../../contract/status.js';
import { CLOCK_SLACK, secondsSince } from '../../../system/time/duration.js';
import { branchKey } from '../jobs/host-config.js';
import type { Machine, Word } from './machine.js';

/** The newest commit of each branch, by `branchKey`. */
export type Tips = ReadonlyMap<string, string>;

/** A clock that is far ahead would have the last word for ever, so it has the first. So does a time that is none. */
const rankOf = (time: string): number => (secondsSince(time) >= -CLOCK_SLACK ? Date.parse(time) : 0);

/** A branch's newest commit is the tip that a machine saw last. */
export function newestTips(words: readonly Pick<Word, 'status' | 'sightings'>[]): Tips {
  const all = words.flatMap(({ status, sightings = [] }) =>
    sightings.map((sighting) => ({
      key: branchKey(status?.repo, sighting.branch),
      sighting,
      rank: rankOf(sighting.at),
    })),
  );
  return new Map(all.sort((a, b) => a.rank - b.rank).map(({ key, sighting }) => [key, sighting.commit]));
}

/** Whether a machine lacks the tip of the branch that it is on. A run that applied nothing has left it on `current`. */
export function isBehind({ repo, lastWholeRun: run, current }: Status, tips: Tips): boolean {
  if (!run || run.dir) return false;
  const tip = tips.get(branchKey(repo, run.branch ?? current?.branch));
  return tip !== undefined && ((run.commit ?? current?.commit) !== tip || run.outcome === 'pending');
}

/** The branch of its scheduled runs, which a run by hand may have left for now. */
export function followedBy({ repo, lastWholeRun: run, current, evidence }: Status, tips: Tips): Machine['follows'] {
  if (run?.dir) return null;
  const branch = evidence?.follows ?? run?.wantedBranch ?? run?.branch ?? (current?.dir ? null : current?.branch);
  return branch ? { branch, tip: tips.get(branchKey(repo, branch)) ?? null } : null;
}
