import type { Versions } from '../../../contract/check-in.js';
import type { RunSummary } from '../../../contract/run-summary.js';
import type { Status } from '../../../contract/status.js';
import type { HealthState } from '../../../state/nagios.js';
import type { Sighting } from '../jobs/status.js';
import type { HostResult } from '../result.js';

/** Worst first. */
export const CONDITIONS = ['failing', 'silent', 'disabled', 'pinned', 'held-back', 'fine'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** One machine, the same whether it was asked over SSH or checked in. Any text in it may have come from that machine. */
export interface Machine extends HostResult {
  /** Null if there is no word from it. Then `outcome` and `error` say why. */
  status: Status | null;
  /** The branch that it follows, and the newest commit that any machine has seen there. */
  follows: { branch: string; tip: string | null } | null;
  /** Whether it has not run, or checked in, for too long. */
  stale: boolean;
  /** When it last ran or looked for a change. For a disabled machine, when it was last heard. */
  lastActiveAt: string | null;
  /** All that apply, worst first. `fine` stands alone. */
  conditions: Condition[];
  /** What Nagios would be told of it. It needs a look unless this is OK. */
  check: { state: HealthState; reasons: string[] };
  /** These two come only from a check-in. */
  checkedInAt?: string;
  versions?: Versions;
  /** The last few runs that changed or failed, newest first, if they were asked for. */
  recentRuns: RunSummary[];
}

/** What was learnt of one machine, before it is judged. */
export interface Word extends Pick<Machine, 'status' | 'checkedInAt' | 'versions' | 'recentRuns'> {
  result: HostResult;
  sightings?: Sighting[];
}

const RECENT_RUNS = { each: 10, inAll: 30_000, least: 3 };

/** How many runs `recentRuns` holds at most. Those of a large fleet would make its page slow to write and to open. */
export function recentRunsAmong(machines: number): number {
  const { each, inAll, least } = RECENT_RUNS;
  return Math.max(least, Math.min(each, Math.floor(inAll / machines)));
}
