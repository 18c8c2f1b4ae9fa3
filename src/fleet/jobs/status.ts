import type { Status } from '../../contract/status.js';
import { fromRecord, type HostOutcomeDetail, type HostResult } from '../result.js';
import type { HostJob } from '../visit.js';
import { isBehind, newestTips, type Witness } from './behind.js';
import { configIfValid } from './host-config.js';
import { historyOf, statusOf } from './host-status.js';

/** The job of `fleet status`, and the step after it that marks the hosts that are behind. */
export function statusJob(): { job: HostJob; conclude(results: HostResult[]): HostResult[] } {
  const answers = new Map<string, Witness & { status: Status }>();
  return {
    async job(session) {
      const status = await statusOf(session);
      const { lastRun, lastWholeRun, lastCheckAt, running, disabled, pin } = status;
      const config = await configIfValid(session);
      // Only the record of a skipped run says whether it reached the server.
      const recent = await historyOf(session, '--all', '--limit=10');
      const crowdedOut = lastRun && !recent.some(({ id }) => id === lastRun.id) ? [lastRun] : [];
      answers.set(session.name, { status, config, runs: [...recent, ...crowdedOut] });
      const detail: HostOutcomeDetail = lastWholeRun
        ? fromRecord(lastWholeRun)
        : { outcome: 'never-ran', run: null, error: null };
      return { ...detail, lastRun, running: running !== null, disabled, pin, lastCheckAt };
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
