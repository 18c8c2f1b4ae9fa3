import type { Disabled, Pin } from './hold.js';
import type { RunRecord } from './run-record.js';

/** A run in progress, as `status` shows it. */
export interface Running {
  /** null for a real Puppet agent. */
  id: string | null;
  command: string;
  pid: number;
  startedAt: string | null;
}

export interface Status {
  lastRun: RunRecord | null;
  /** When --if-changed last found nothing to do, if that was after the last run. */
  lastCheckAt: string | null;
  running: Running | null;
  disabled: Disabled | null;
  pin: Pin | null;
}
