import { failed, type JobResult } from '../../operator/fleet/result.js';
import type { Watcher } from '../../operator/fleet/visit.js';
import type { Emit } from '../../system/events.js';
import { oneLine, someOf } from '../../system/text/text.js';
import { countsText } from '../run.js';
import { columnsOf, fold } from '../wrap.js';

/** An error is shown once, at the end, with its hint and the other hosts that met it. */
function outcomeLine({ outcome, run }: JobResult): string {
  // The counts of a fallback, or of a run that failed in another way, would read as success.
  if (!run?.resources || run.fallback || (outcome === 'failed' && run.resources.failed === 0)) return outcome;
  return `${outcome}: ${countsText(run.resources, run.noop)}`;
}

/** One line for each event, and on a terminal a spinner with the count and the hosts at work. */
export function watchFleet(total: number, emit: Emit, { withOutcomes = true } = {}): Watcher {
  const active = new Set<string>();
  let done = 0;
  let failures = 0;
  const spin = (): void => {
    const counts = `${done} of ${total} done${failures > 0 ? `, ${failures} failed` : ''}`;
    emit('step', active.size > 0 ? `${counts}; now on ${someOf([...active], 3)}` : counts);
  };
  const say = (host: string, text: string): void =>
    emit('output', fold(`${host}: ${oneLine(text)}`, columnsOf(process.stderr), 2));
  return {
    started(host) {
      active.add(host);
      spin();
    },
    notice: say,
    ended(host, result) {
      active.delete(host);
      done++;
      if (failed(result)) failures++;
      if (withOutcomes) say(host, outcomeLine(result));
      spin();
    },
  };
}

/** While the hosts are only being asked, there is no outcome to show yet. */
export function watchQueries(total: number, emit: Emit): Watcher {
  let asked = 0;
  return {
    ...watchFleet(total, emit),
    started: () => emit('step', `${asked} of ${total} asked`),
    ended: () => emit('step', `${++asked} of ${total} asked`),
  };
}
