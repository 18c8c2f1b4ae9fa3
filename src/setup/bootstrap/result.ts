import type { Fetched } from '../../contract/replies.js';
import type { RunRecord } from '../../contract/run-record.js';
import { type ErrorInfo, EXIT, type Failure } from '../../system/failure.js';
import type { Scheduled } from './schedule.js';

/** The end of a run, or the failure of another step. */
export type BootstrapEvent = RunRecord | Failure;

/** What `bootstrap --json` prints. A step that was never reached is null. */
export interface BootstrapResult {
  exitCode: number;
  installed: string[];
  config: { file: string; changed: boolean } | null;
  eyamlKeys: string[];
  /** Only with --no-run. */
  fetched: Fetched | null;
  runs: RunRecord[];
  schedule: Scheduled | null;
  error: ErrorInfo | null;
}

export function nothingDone(): BootstrapResult {
  return {
    exitCode: EXIT.ok,
    installed: [],
    config: null,
    eyamlKeys: [],
    fetched: null,
    runs: [],
    schedule: null,
    error: null,
  };
}
