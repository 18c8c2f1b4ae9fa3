import { failed, type HostOutcomeDetail } from '../../fleet/result.js';
import type { Watcher } from '../../fleet/visit.js';
import type { Emit } from '../../system/events.js';
import { clip, someOf } from '../../system/text.js';
import { countsText } from '../run.js';

const oneLine = (text: string): string => clip(text.replace(/(?<!\s)\s*\n\s*/g, ' '), 300);

function outcomeLine({ outcome, run, error }: HostOutcomeDetail): string {
  // The whole story of a check or a rollback is told at the end.
  const message =
    run?.health || run?.heldBack || outcome === 'disabled' ? error?.message.split('\n')[0] : error?.message;
  const detail = message ?? (run?.resources && countsText(run.resources, run.noop));
  return detail ? `${outcome}: ${detail}` : outcome;
}

/** One line for each event, and on a terminal a spinner with the count and the hosts at work. */
export function watchFleet(total: number, emit: Emit): Watcher {
  const active = new Set<string>();
  let done = 0;
  let failures = 0;
  const spin = (): void => {
    const counts = `${done} of ${total} done${failures > 0 ? `, ${failures} failed` : ''}`;
    emit('step', active.size > 0 ? `${counts}; now on ${someOf([...active], 3)}` : counts);
  };
  return {
    began(host) {
      active.add(host);
      spin();
    },
    said: (host, text) => emit('output', `${host}: ${oneLine(text)}`),
    ended(host, detail) {
      active.delete(host);
      done++;
      if (failed(detail)) failures++;
      emit('output', `${host}: ${oneLine(outcomeLine(detail))}`);
      spin();
    },
  };
}

/** While the hosts are only being asked, there is no outcome to show yet. */
export function watchSurvey(total: number, emit: Emit): Watcher {
  let asked = 0;
  return {
    ...watchFleet(total, emit),
    began: () => emit('step', `${asked} of ${total} asked`),
    ended: () => emit('step', `${++asked} of ${total} asked`),
  };
}
