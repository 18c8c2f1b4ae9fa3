import { existsSync } from 'node:fs';
import { isNoop } from '../puppet/agent-args.js';
import { apply } from '../puppet/apply.js';
import type { Launcher } from '../puppet/launch.js';
import type { PublishedRelease } from '../puppet/layout.js';
import { sendReport } from '../puppet/send-report.js';
import type { Applied } from '../puppet/verdict.js';
import type { Release } from '../source/source.js';
import type { Recording } from '../state/history/recorder.js';
import type { ApplyResult } from '../state/ledger/ledger.js';
import { fallbackOf } from '../state/ledger/ledger.js';
import { readLedger, record } from '../state/ledger/store.js';
import { writeUndo } from '../state/ledger/undo.js';
import { asFailure, during, Failure, isFromSignal } from '../system/failure.js';
import { type Choice, NOT_APPLIED, releaseFacts } from './choose/choose.js';
import { changeKey } from './choose/skip.js';
import type { Options } from './options.js';
import { publish, takeBack, undoFor, withScratchLink } from './publish.js';

export interface DeployJob {
  launcher: Launcher;
  recording: Recording;
  choice: Exclude<Choice, { kind: 'skip' }>;
  /** Why this is the fallback. */
  reason?: string;
}

export interface Deployed extends Applied {
  release: Release;
}

type DeployOptions = Options<'paths' | 'source' | 'request' | 'layout' | 'puppet'>;
type Apply = (code: PublishedRelease, untouched?: string) => Promise<Applied>;

const notStarted = (error: unknown): Applied => ({
  touched: false,
  reported: false,
  failure: asFailure(error, 'release'),
});

function resultOf({ touched, digest, failure }: Applied, trial: boolean): ApplyResult {
  if (!touched || digest?.noop) return 'untouched';
  if (trial || (failure && isFromSignal(failure.exitCode))) return 'partial';
  return failure ? 'failed' : 'whole';
}

/** New code is applied only once the ledger has it on disk, or a reboot could bring the older code back. */
function begin(
  release: Release,
  { choice, recording, reason }: DeployJob,
  { paths, request, source }: DeployOptions,
): void {
  const from = choice.request?.from ?? null;
  const named = choice.request?.ref !== undefined && (from === 'pin' || request.refAsked);
  const detour = reason ? undefined : named && release.commit !== release.tip;
  const isNew = fallbackOf(readLedger(paths), release.url, release.branch)?.id !== release.id;
  const stored = record(
    paths,
    { kind: 'began', release: { ...release, from, detour, tried: source.tried || undefined } },
    recording.io.emit,
  );
  if (stored || !isNew) return;
  throw new Failure('release', `Cannot write to the state directory ${paths.stateDir}, so no new code is applied.`, {
    hint: 'Free some space there, or mount it read-write.',
  });
}

/** The only code that points a link in environments/ at a new release, or enters one in the ledger. */
async function applyForReal(release: Release, job: DeployJob, options: DeployOptions, start: Apply): Promise<Applied> {
  const { paths } = options;
  const { io, note } = job.recording;
  const undo = undoFor(release, paths);
  const untouched = writeUndo(paths, undo, io.emit);
  const { trial } = note({ ...releaseFacts(release), noop: false });
  const applied = await during('release', () => {
    begin(release, job, options);
    return start(publish(release, options.layout, paths.environments), untouched);
  }).catch((error: unknown) => ({ ...notStarted(error), touched: !existsSync(untouched) }));

  const result = resultOf(applied, trial);
  if (result === 'untouched') {
    takeBack(undo, paths, io.emit);
    note({ ...NOT_APPLIED, noop: null });
  } else {
    const key = job.reason ? undefined : changeKey(release, job.choice.node, job.launcher.puppet, options);
    record(paths, { kind: 'ended', result, key }, io.emit);
  }
  return applied;
}

/** Has Puppet apply a release. A no-op run leaves the link and the ledger alone. */
export async function deploy(release: Release, job: DeployJob, options: DeployOptions): Promise<Deployed> {
  const { launcher, choice, reason } = job;
  const { io } = job.recording;
  io.emit('step', `Applying ${release.folder?.path ?? release.branch}`);
  const start: Apply = (code, untouched) =>
    apply({ launcher, code, layout: options.layout, node: choice.node, reason, untouched }, options.puppet, io);
  const applying = isNoop(options.puppet, launcher.puppet.conf)
    ? withScratchLink(release, options, start)
    : applyForReal(release, job, options, start);
  const applied = await applying.catch(notStarted);
  if (applied.reported) await sendReport(launcher.puppet.paths.lastrunreport, options.puppet, io.emit);
  return { ...applied, release };
}
