import type { Status } from '../../contract/status.js';
import { fromRecord, type HostOutcomeDetail, type HostResult } from '../result.js';
import type { Session } from '../session.js';
import type { HostJob } from '../visit.js';
import type { TipWitness } from './behind.js';
import { isBehind, newestTips } from './behind.js';
import { configIfValid } from './host-config.js';
import { historyOf, statusOf } from './host-status.js';

/** A host of 1.0.0 has to be asked twice more. Only the record of a skipped run says whether it reached the server. */
async function witnessOf(session: Session, { repo, lastSeen, lastWholeRun }: Status): Promise<TipWitness> {
  if (lastSeen === undefined) {
    const config = await configIfValid(session);
    const recent = await historyOf(session, '--all', '--limit=10');
    const crowdedOut = lastWholeRun && !recent.some(({ id }) => id === lastWholeRun.id);
    return { config, runs: [...recent, ...(crowdedOut ? [{ ...lastWholeRun, tipCommit: undefined }] : [])] };
  }
  const seen = lastSeen ? [{ branch: lastSeen.branch, tipCommit: lastSeen.commit, startedAt: lastSeen.at }] : [];
  return { config: { repo }, runs: [...(lastWholeRun ? [lastWholeRun] : []), ...seen] };
}

/** The job of `fleet status`, and the step after it that marks the hosts that are behind. */
export function statusJob(): { job: HostJob; conclude(results: HostResult[]): HostResult[] } {
  const answers = new Map<string, TipWitness & { status: Status }>();
  return {
    async job(session) {
      const status = await statusOf(session);
      const { lastRun, lastWholeRun, lastCheckAt, running, disabled, pin, current, rejected, waiting } = status;
      const triedFolder = current?.tried ? current.dir : null;
      answers.set(session.name, { status, ...(await witnessOf(session, status)) });
      const detail: HostOutcomeDetail = lastWholeRun
        ? fromRecord(lastWholeRun)
        : { outcome: 'never-ran', run: null, error: null };
      return {
        ...detail,
        lastRun,
        running: running !== null,
        disabled,
        pin,
        rejected,
        waiting,
        lastCheckAt,
        triedFolder,
      };
    },
    conclude(results) {
      const tips = newestTips([...answers.values()]);
      return results.map((result) => {
        const answer = answers.get(result.host);
        if (!answer) return result;
        return {
          ...result,
          behind: result.run !== null && isBehind(tips, answer.config, result.run, answer.status.current),
        };
      });
    },
  };
}
