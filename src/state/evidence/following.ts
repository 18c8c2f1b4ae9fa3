import * as z from 'zod/mini';
import type { ReadRecord } from '../../contract/run-record.js';

/** Who named a branch, weakest first: a flag by hand, the settings or the classifier, a flag in the schedule. */
const NAMERS = ['hand', 'settings', 'schedule'] as const;

export const following = z.object({
  branch: z.nullable(z.string()),
  environment: z.nullable(z.string()),
  namedBy: z.enum(NAMERS),
  classified: z.boolean(),
});
export type Following = z.infer<typeof following>;

const isScheduled = ({ startedBy }: ReadRecord): boolean => startedBy?.trigger === 'schedule';

function namerOf(run: ReadRecord): Following['namedBy'] {
  if (run.branchFrom !== 'flag' && run.configFile !== null) return 'settings';
  return isScheduled(run) ? 'schedule' : 'hand';
}

/** Whether the run says what is wanted of this machine. */
function tells(run: ReadRecord, before: Following | null): boolean {
  if (run.trial || run.branchFrom === 'pin' || run.startedBy?.trigger === 'rollback') return false;
  if (run.wantedCommit || run.dir) return true;
  // A run that got no answer from the classifier names the config file's branch.
  if (before?.classified && (run.branchFrom === 'config' || run.branchFrom === 'default')) return false;
  // Without the server, an environment cannot be turned into a branch. A new one still shows that the machine has moved.
  return run.wantedBranch !== null || (run.environment !== null && run.environment !== before?.environment);
}

/** The branch that the machine follows after this run. A run by hand never outranks a stronger word. */
export function followingAfter(before: Following | null, run: ReadRecord): Following | null {
  if (!tells(run, before)) return before;
  const namedBy = namerOf(run);
  if (before && !isScheduled(run) && NAMERS.indexOf(namedBy) < NAMERS.indexOf(before.namedBy)) return before;
  // 1.0.0 noted no wanted branch.
  const branch = run.dir ? null : (run.wantedBranch ?? run.branch);
  return { branch, environment: run.environment, namedBy, classified: run.branchFrom === 'enc' };
}
