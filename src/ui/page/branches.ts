import { outcomeOf } from '../../contract/run-record.js';
import type { Status } from '../../contract/status.js';
import type { Machine } from '../../operator/fleet/status/machine.js';
import { rejectionOf } from '../../state/ledger/ledger.js';
import { redact } from '../../system/text/text.js';
import { groups } from './groups.js';
import type { Progress } from './shared/row.js';
import { plain, plainOrNull } from './text.js';

/** The branch that a machine follows, by the name that the page gives it, and how it is with its newest commit. */
export interface Place {
  branch: string;
  tip: string | null;
  progress: Progress | null;
}

const repoOf = ({ status }: Machine): string => status?.repo ?? 'repo not known';

/** The most common repository among the followers of each branch. */
function usualRepos(machines: readonly Machine[]): Map<string, string | undefined> {
  const followers = groups(machines, ({ follows }) => follows?.branch ?? null);
  return new Map(followers.map(([branch, members]) => [branch, groups(members, repoOf)[0]?.[0]]));
}

function progressOf(status: Status, tip: string): Progress {
  const { lastWholeRun: run, current, evidence } = status;
  if (rejectionOf(status, tip) || evidence?.failedOn.includes(tip)) return 'failed';
  const hasFailed = run !== null && outcomeOf(run) === 'failed';
  const isApplied = current ? current.commit === tip && current.good : run?.commit === tip && !hasFailed && !run.noop;
  if (isApplied) return 'applied';
  return hasFailed && run.wantedCommit === tip && !run.outageSince ? 'failed' : 'behind';
}

/** Gives the place of any of these machines. Where repositories share a branch, all but the usual one are named. */
export function placesOf(machines: readonly Machine[]): (machine: Machine) => Place | null {
  const usual = usualRepos(machines);
  return (machine) => {
    const { status, follows } = machine;
    if (!status || !follows) return null;
    const { branch, tip } = follows;
    const repo = repoOf(machine);
    return {
      branch: plain(repo === usual.get(branch) ? branch : `${branch} (${redact(repo)})`),
      tip: plainOrNull(tip, 64),
      progress: tip ? progressOf(status, tip) : null,
    };
  };
}
