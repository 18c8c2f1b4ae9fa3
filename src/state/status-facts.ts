// What the history and the ledger say of a machine. It reads no file itself.
import { publicFacts } from '../contract/folder.js';
import { gotPastLock, type ReadRecord } from '../contract/run-record.js';
import type { Current, StatusOnDisk } from '../contract/status.js';
import { isWholeRun } from '../rules/run-scope.js';
import { MAX_NAME_LENGTH } from '../rules/run-summary.js';
import { clip } from '../system/text/text.js';
import { currentRelease } from './ledger/ledger.js';
import type { AppliedRelease, Ledger } from './ledger/shape.js';

/** How far back to look for a run that reached the server. */
const RUNS_SEARCHED = 20;
const REFRESHES_NAMED = 5;

type LastRuns = Pick<StatusOnDisk, 'lastRun' | 'lastWholeRun' | 'lastCheckAt'>;

/** Both lists are newest first. It calls `read` only for the records that it needs. */
export function runFacts<Entry extends { serial: number; outcome: string }>(
  history: readonly Entry[],
  attempts: readonly Entry[],
  read: (entry: Entry) => ReadRecord,
): LastRuns & Pick<StatusOnDisk, 'lastSeen' | 'waiting'> {
  const newest = (list: readonly Entry[], wanted: (run: ReadRecord) => unknown): ReadRecord | undefined => {
    const found = list.find((entry) => wanted(read(entry)));
    return found && read(found);
  };
  const whole = history.find((entry) => isWholeRun(read(entry)));
  const lastWholeRun = whole ? read(whole) : null;
  const skips = attempts.filter(({ outcome, serial }) => outcome === 'skipped' && serial > (whole?.serial ?? 0));
  // One that was turned away saw nothing, and a day of those must not hide the last that did.
  const admitted = [...history, ...attempts].filter(gotPastLock);
  const recent = admitted.sort((a, b) => b.serial - a.serial).slice(0, RUNS_SEARCHED);
  // A trial may have asked another repository.
  const askedUsualRepo = ({ trial, overrides, configFile }: ReadRecord): boolean =>
    !trial || !overrides || (configFile !== null && configFile === lastWholeRun?.configFile);
  const sawTip = newest(recent, (each) => each.branch && each.tipCommit && askedUsualRepo(each));
  // An outage does not end a wait.
  const sawWanted = newest(recent, (each) => !each.trial && (each.wantedCommit || each.snapshot || each.heldBack));
  return {
    lastRun: history[0] ? read(history[0]) : null,
    lastWholeRun,
    lastCheckAt: newest(skips, isWholeRun)?.startedAt ?? null,
    lastSeen:
      sawTip?.branch && sawTip.tipCommit
        ? { branch: sawTip.branch, commit: sawTip.tipCommit, at: sawTip.startedAt }
        : null,
    waiting: sawWanted?.heldBack
      ? {
          branch: sawWanted.wantedBranch,
          commit: sawWanted.wantedCommit,
          reason: sawWanted.heldBack,
          until: sawWanted.heldUntil,
        }
      : null,
  };
}

function currentFacts(release: AppliedRelease): Current {
  const { branch, environment, commit, good, folder, tried = false } = release;
  return { branch, environment, commit, good, ...(folder && { ...publicFacts(release), tried }) };
}

export function ledgerFacts(ledger: Ledger): Pick<StatusOnDisk, 'current' | 'rejected' | 'failedRefreshes'> {
  const current = currentRelease(ledger);
  return {
    current: current ? currentFacts(current) : null,
    rejected: ledger.rejected,
    failedRefreshes: ledger.failedRefreshes.map(({ keys, resources, ...each }) => ({
      ...each,
      resources: resources.slice(0, REFRESHES_NAMED).map((name) => clip(name, MAX_NAME_LENGTH)),
    })),
  };
}

/** What changes with a run that was killed, and that no later run has filed yet. */
export function killedRunFacts(
  killed: ReadRecord | undefined,
  { evidence }: Pick<StatusOnDisk, 'evidence'>,
): Partial<StatusOnDisk> {
  if (!killed) return {};
  if (!isWholeRun(killed)) return { lastRun: killed };
  return { lastRun: killed, lastWholeRun: killed, lastCheckAt: null, evidence: { ...evidence, good: null } };
}
