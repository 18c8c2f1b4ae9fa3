import { environmentNotice } from '../code/source/branches.js';
import { folderPath } from '../code/source/folder-source.js';
import { releaseName } from '../code/source/source.js';
import { failedWith, newRecord, type RunRecord } from '../contract/run-record.js';
import { apply } from '../puppet/apply.js';
import { withLauncher } from '../puppet/launch.js';
import { loadPuppet } from '../puppet/setup.js';
import { lastApplied } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import type { Io } from '../system/events.js';
import { asFailure } from '../system/failure.js';
import { stopwatch } from '../system/time/duration.js';
import { noteWouldWait } from './choose/notices.js';
import { isPinnedCode } from './choose/request.js';
import { listLinkFor } from './collected.js';
import { withScratchLink } from './environment-link.js';
import { checkAccess, type LookAheadOptions, withRelease } from './fetch.js';
import type { PuppetOptions } from './options.js';
import { ownKeyring } from './own-key.js';
import { choiceFacts, pendingIn, releaseFacts, withDetailedExitCode, withReport } from './record.js';
import { tagsOf } from './scope.js';

/** The plan is the result, so Puppet's own account of it is shown only on request. Its diffs could hold secrets. */
function withoutPuppetOutput(io: Io, { verbose }: PuppetOptions): Io {
  return { ...io, emit: (kind, text) => io.emit(kind === 'output' && !verbose ? 'debug' : kind, text) };
}

async function preview(draft: RunRecord, options: LookAheadOptions, io: Io): Promise<RunRecord> {
  checkAccess(options);
  const { paths, layout, policy } = options;
  const puppet = await loadPuppet(options.puppet, paths, io);
  const claim = {
    id: draft.id,
    command: 'plan',
    puppet,
    agentLockFile: puppet.paths.agent_catalog_run_lockfile,
  } as const;
  return withRelease(claim, options, io, async (choice, lock) => {
    const { release, node } = choice;
    const pinned = isPinnedCode(choice.request);
    noteWouldWait(choice, options, io.emit);
    io.emit('step', `Planning ${releaseName(release)}`);
    const list = await listLinkFor(puppet, options, io);
    const { extract, failure } = await withLauncher(
      { puppet, lock, paths, warmUp: false },
      options.puppet,
      io.emit,
      (launcher) =>
        withScratchLink(release, options, (code) =>
          apply(
            { launcher, code, layout, node, pinned, openSecret: ownKeyring(options, io), list, preview: true },
            options.puppet,
            withoutPuppetOutput(io, options.puppet),
          ),
        ),
    );
    const planned = withReport({ ...draft, ...choiceFacts(choice, draft), ...releaseFacts(release) }, extract, failure);
    return withDetailedExitCode(planned, policy.detailedExitcodes && extract ? pendingIn(extract) : 0);
  });
}

export function planNotice(record: RunRecord, { request, paths }: LookAheadOptions): string | undefined {
  return environmentNotice(record, request.asked, lastApplied(readLedger(paths))?.environment);
}

/** A no-op run that leaves no trace in the agent's state or the history. Its changes carry values and diffs. */
export async function plan(options: LookAheadOptions, io: Io): Promise<RunRecord> {
  const draft = {
    ...newRecord(),
    ...tagsOf(options.puppet, {}),
    noop: true,
    trial: true,
    dir: folderPath(options.source),
  };
  const elapsed = stopwatch();
  const record = await preview(draft, options, io).catch((error: unknown) =>
    failedWith(draft, asFailure(error, 'apply')),
  );
  return { ...record, seconds: elapsed() };
}
