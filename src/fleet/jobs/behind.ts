import type { ReadRecord } from '../../contract/run-record.js';
import { branchKey, type HostConfig } from './host-config.js';
import type { PastRun } from './host-status.js';

/** What one host can tell of its branches. */
export interface Witness {
  config?: HostConfig;
  /** Recent runs, skipped ones included. */
  runs: readonly PastRun[];
}

type Sighting = Pick<PastRun, 'branch' | 'tipCommit' | 'startedAt'> &
  Partial<Pick<PastRun, 'wantedCommit' | 'branchFrom'>>;

/** The same, with only what tells the tips of branches. */
export interface TipWitness {
  config?: Partial<HostConfig>;
  runs: readonly Sighting[];
}

/** The tip of the branch, if this run asked the server. For a host of 1.0.0, that has to be worked out. */
function tipSeen(
  { tipCommit, wantedCommit = null, branchFrom }: Sighting,
  config: TipWitness['config'],
): string | null {
  if (tipCommit !== undefined) return tipCommit;
  return branchFrom === 'pin' || config?.offline || config?.refFrom ? null : wantedCommit;
}

/** The tip that was seen last, by `branchKey`. */
export function newestTips(witnesses: readonly TipWitness[]): Map<string, string> {
  const sightings = witnesses.flatMap(({ config, runs }) => runs.map((run) => ({ config, run })));
  sightings.sort((a, b) => Date.parse(a.run.startedAt) - Date.parse(b.run.startedAt));
  const tips = new Map<string, string>();
  const seen = new Set<string>();
  for (const { config, run } of sightings) {
    const tip = tipSeen(run, config);
    if (!tip) continue;
    const key = branchKey(config, run.branch);
    // On 1.0.0, a run that goes back with --branch and --ref looks like one that found the tip.
    const mayHaveGoneBack = run.tipCommit === undefined && run.branchFrom === 'flag' && seen.has(key + tip);
    if (!mayHaveGoneBack) tips.set(key, tip);
    seen.add(key + tip);
  }
  return tips;
}

/** Whether a host lacks the tip of its branch. A run that applied nothing has left it on `current`. */
export function isBehind(
  tips: ReadonlyMap<string, string>,
  config: TipWitness['config'],
  run: ReadRecord,
  current?: { branch: string | null; commit: string | null } | null,
): boolean {
  if (run.dir) return false;
  const tip = tips.get(branchKey(config, run.branch ?? current?.branch));
  return tip !== undefined && ((run.commit ?? current?.commit) !== tip || run.outcome === 'pending');
}
