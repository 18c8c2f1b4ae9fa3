import { environmentName } from '../code/source/branches.js';
import type { Release } from '../code/source/source.js';
import { withSource } from '../code/source/with-source.js';
import { reportFailure } from '../puppet/failure-report.js';
import { environmentDir } from '../puppet/layout.js';
import { sendReport } from '../puppet/send-report.js';
import { currentOf } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import { ignore, orUndefined } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { unstoppable } from '../system/events.js';
import type { Failure } from '../system/failure.js';
import type { DeployJob } from './deploy.js';
import type { Options } from './options.js';

/** The current release, for the report processors in its modules. */
async function currentRelease(options: Options<'paths' | 'source'>, io: Io): Promise<Release | undefined> {
  const ledger = readLedger(options.paths);
  const current = currentOf(ledger);
  return withSource(options, ledger, io, async (source) =>
    current?.url === source.origin ? source.reopen(current) : undefined,
  );
}

/** Tells Puppet's summary, report and processors of a failure that Puppet did not report itself. */
export async function announceFailure(
  failure: Failure,
  { launcher, choice, recording: { io } }: DeployJob,
  options: Options<'paths' | 'source' | 'layout' | 'puppet'>,
): Promise<void> {
  io.emit('step', 'Reporting the failure');
  const release =
    choice.kind === 'ready' ? choice.release : await currentRelease(options, unstoppable(io)).catch(ignore);
  const named =
    choice.revision?.environment ?? choice.request?.environment ?? choice.request?.branch ?? release?.environment;
  const notice = {
    launcher,
    reason: failure.message,
    environment: environmentName(named ?? 'production'),
    environmentDir: release && orUndefined(() => environmentDir(release, options.layout)),
  };
  const written = await reportFailure(notice, options.puppet, io).catch(ignore);
  if (written) await sendReport(launcher.puppet.paths.lastrunreport, options.puppet, io.emit);
  else io.emit('warning', 'Puppet could not write a report of this failure.');
}
