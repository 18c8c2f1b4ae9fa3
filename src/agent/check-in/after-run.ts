import { existsSync } from 'node:fs';
import type { RunRecord } from '../../contract/run-record.js';
import { isRealRun } from '../../contract/run-record.js';
import { lastCertname, removeCheckInNote } from '../../state/check-in.js';
import { checkState } from '../../state/directories.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { requireRoot } from '../../system/files/ownership.js';
import type { Options } from '../options.js';
import { type CheckInOptions, checkIn } from './check-in.js';

type AfterRunOptions = Options<'paths' | 'policy' | 'checkIn' | 'config'>;

/** A run that may not use the state knows nothing of the machine. */
function mayUseState({ paths, policy }: AfterRunOptions): boolean {
  const allowed = orUndefined(() => {
    requireRoot(policy);
    checkState(paths);
    return true;
  });
  return allowed === true;
}

/** A try as another node must not write that node's file. */
function posesAsAnother({ trial }: RunRecord, { certname, paths }: CheckInOptions): boolean {
  const own = trial && certname ? lastCertname(paths) : undefined;
  return own !== undefined && own !== certname;
}

/** Polls come often and bring little news, so they check in only now and then. */
export async function checkInAfter(record: RunRecord, options: AfterRunOptions, io: Io): Promise<void> {
  const { paths, policy, config } = options;
  if (!options.checkIn.checkIn) {
    const hasStopped = isRealRun(record) && !config.failure && existsSync(paths.checkIn);
    if (hasStopped && mayUseState(options)) removeCheckInNote(paths, io.emit);
    return;
  }
  if (!mayUseState(options) || posesAsAnother(record, options.checkIn)) return;
  const isRoutine = record.outcome === 'disabled' ? policy.ifChanged : !isRealRun(record);
  // A mistake in the config file can lose the certname, and the machine would turn up as a second one.
  const certname = options.checkIn.certname ?? (config.failure && lastCertname(paths));
  await checkIn({ ...options.checkIn, certname }, io, isRoutine || io.signal.aborted);
}
