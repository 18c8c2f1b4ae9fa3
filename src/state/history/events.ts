import { appendFileSync } from 'node:fs';
import { type EventKind, type MachineEvent, machineEvent } from '../../contract/history.js';
import type { StartedBy } from '../../contract/started-by.js';
import { bestEffort } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { tryRead, writeAtomic } from '../../system/files/files.js';
import { operatorName } from '../../system/process/environment.js';
import { parseJson } from '../../system/text/json.js';
import { clip } from '../../system/text/text.js';
import { timeIn } from '../../system/time/duration.js';
import { ensureState } from '../directories.js';
import type { Paths } from '../paths.js';

export const KEPT_EVENTS = 200;
const MAX_REASON_LENGTH = 500;

export interface NewEvent extends Partial<Pick<MachineEvent, 'ref' | 'reason' | 'until'>> {
  kind: EventKind;
  /** Who asked, if that was not the user of this process. */
  from?: StartedBy;
}

/** Newest first. A line that a crash or a full disk cut short is left out. */
export function readEvents(paths: Paths): MachineEvent[] {
  const lines = tryRead(paths.events)?.match(/[^\n]+/g) ?? [];
  return lines.flatMap((line) => parseJson(line, machineEvent) ?? []).reverse();
}

/** The line break comes first, so that a line that was cut short spoils no other. */
const lineOf = (event: MachineEvent): string => `\n${JSON.stringify(event)}`;

/** It appends, since a disable or a pin takes no lock. What it tells of has happened, so a failure only warns. */
export function noteEvent(paths: Paths, { kind, from, ref, reason, until }: NewEvent, emit: Emit): void {
  const event = {
    at: timeIn(0),
    kind,
    by: from ? (from.user ?? from.trigger) : operatorName(),
    fleet: from?.trigger === 'fleet',
    ref: ref ?? null,
    reason: reason ? clip(reason, MAX_REASON_LENGTH) : null,
    until: until ?? null,
  };
  bestEffort('note this in the history', emit, () => {
    ensureState(paths);
    appendFileSync(paths.events, lineOf(event), { mode: 0o600 });
    const all = readEvents(paths);
    if (all.length > 2 * KEPT_EVENTS)
      writeAtomic(paths.events, all.slice(0, KEPT_EVENTS).reverse().map(lineOf).join(''));
  });
}
