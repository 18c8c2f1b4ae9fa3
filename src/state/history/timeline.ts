import type { MachineEvent } from '../../contract/event.js';

export interface Happenings<Run> {
  runs: Run[];
  events: MachineEvent[];
}

export type Moment<Run> = { run: Run } | { event: MachineEvent };

/** Both lists as one, newest first. Each keeps its own order, which is right even where the clock has jumped. */
export function timeline<Run extends { startedAt: string }>({ runs, events }: Happenings<Run>): Moment<Run>[] {
  const moments: Moment<Run>[] = [];
  let next = 0;
  for (const run of runs) {
    for (let event = events[next]; event && Date.parse(event.at) > Date.parse(run.startedAt); event = events[++next])
      moments.push({ event });
    moments.push({ run });
  }
  return [...moments, ...events.slice(next).map((event) => ({ event }))];
}

/** At most `limit` of the runs and events together. */
export function newest<Run extends { startedAt: string }>(all: Happenings<Run>, limit?: number): Happenings<Run> {
  const moments = timeline(all).slice(0, limit);
  const runs = moments.filter((moment) => 'run' in moment).length;
  return { runs: all.runs.slice(0, runs), events: all.events.slice(0, moments.length - runs) };
}
