import { type ApplyJob, apply } from '../puppet/apply.js';
import { reportFailure } from '../puppet/failure-report.js';
import { environmentDir } from '../puppet/layout.js';
import { type ReportUrlOptions, sendReport } from '../puppet/send-report.js';
import type { Applied } from '../puppet/verdict.js';
import { localRepository } from '../repo/repository.js';
import { environmentName } from '../source/branches.js';
import type { Release } from '../source/git-release.js';
import { kept, readMemory, remember, rememberApplied } from '../state/memory.js';
import { type Io, unstoppable } from '../system/events.js';
import { asFailure, type Failure } from '../system/failure.js';
import { orUndefined, passOver } from '../system/passed-over.js';
import { shortCommit } from '../system/text.js';
import type { Choice, ChooseOptions } from './choose/choose.js';
import { changeKey, type ShapeOptions } from './choose/skip.js';
import { lastRelease } from './fallback.js';
import { publish } from './publish.js';

export interface ConvergeOptions extends ChooseOptions, ShapeOptions, ReportUrlOptions {
  puppetfile: ChooseOptions['puppetfile'];
  fallback: boolean;
}

export type Machine = Pick<ApplyJob, 'puppet' | 'launcher'>;

/** What came of a choice. `failure` is the run's own, even if a fallback then went well. */
export interface Converged extends Pick<Applied, 'digest' | 'failure'> {
  /** The release that Puppet applied, or began to. */
  release?: Release;
  fallback: boolean;
  /** Whether the fallback had trouble of its own. */
  fallbackFailed?: boolean;
}

async function applyRelease(
  release: Release,
  job: Machine & Pick<ApplyJob, 'node' | 'reason'>,
  options: ConvergeOptions,
  io: Io,
): Promise<Applied> {
  io.emit('step', `Applying ${release.branch}`);
  const { paths } = options;
  const { unfinished } = readMemory(paths);
  if (!options.noop) remember(paths, { unfinished: release.commit }, io.emit);
  let applied: Applied;
  try {
    applied = await apply({ ...job, code: publish(release, options) }, options, io);
  } catch (error) {
    applied = { compiled: false, reported: false, failure: asFailure(error, 'release') };
  }
  if (!applied.compiled || applied.digest?.noop) remember(paths, { unfinished }, io.emit);
  else if (applied.digest?.completed) rememberApplied(paths, kept(release, localRepository(options).url), io.emit);
  if (applied.reported) await sendReport(job.puppet.paths.lastrunreport, options, io.emit);
  return applied;
}

/** Tells Puppet's summary, report and processors of a failure that Puppet did not report itself. */
export async function announceFailure(
  machine: Machine,
  failure: Failure,
  choice: Partial<Choice>,
  options: ConvergeOptions,
  io: Io,
): Promise<void> {
  io.emit('step', 'Reporting the failure');
  const release = choice.release ?? (await lastRelease(options, unstoppable(io)).catch(passOver));
  const named = choice.target?.environment ?? choice.wish?.environment ?? choice.wish?.branch ?? release?.environment;
  const notice = {
    ...machine,
    reason: failure.message,
    environment: environmentName(named ?? 'production'),
    environmentDir: release && orUndefined(() => environmentDir(release, options)),
  };
  const written = await reportFailure(notice, options, io).catch(passOver);
  if (written) await sendReport(machine.puppet.paths.lastrunreport, options, io.emit);
  else io.emit('warning', 'Puppet could not write a report of this failure.');
}

async function applyOrFallBack(
  choice: Choice,
  machine: Machine,
  options: ConvergeOptions,
  io: Io,
): Promise<Converged & { reported: boolean }> {
  const { node, release, wish } = choice;
  const first = release && (await applyRelease(release, { ...machine, node }, options, io));
  if (first?.compiled) return { ...first, release, fallback: false };

  const failure = (first?.failure ?? choice.problem) as Failure;
  const nothing = { failure, fallback: false, reported: first?.reported ?? false };
  const spare =
    options.fallback && !failure.noFallback && !wish.ref ? await lastRelease(options, io, choice) : undefined;
  if (!spare || spare.id === release?.id) return nothing;

  io.emit(
    'warning',
    `Falling back to ${shortCommit(spare.commit)}, the release last applied, after a failure at stage ${failure.stage}.`,
  );
  const second = await applyRelease(spare, { ...machine, node, reason: failure.message }, options, io);
  if (!second.compiled) return nothing;
  return {
    ...second,
    release: spare,
    fallback: true,
    fallbackFailed: Boolean(second.failure),
    failure: second.failure?.noFallback ? second.failure : failure,
  };
}

/** Applies the chosen release, or else the fallback, or else reports that nothing could be applied. */
export async function converge(choice: Choice, machine: Machine, options: ConvergeOptions, io: Io): Promise<Converged> {
  const { paths } = options;
  const { settled } = readMemory(paths);
  // Cleared first, so that a run that is killed half way is not taken for a finished one.
  remember(paths, { settled: null }, io.emit);
  const result = await applyOrFallBack(choice, machine, options, io);
  const { release, digest, failure } = result;
  if (failure && !result.reported) await announceFailure(machine, failure, choice, options, io);

  const whole = !failure && options.tags.length === 0 && options.skipTags.length === 0;
  if (digest?.noop ?? options.noop) remember(paths, { settled }, io.emit);
  else if (release && whole)
    remember(paths, { settled: changeKey(release, choice.node, machine.puppet, options) }, io.emit);
  return result;
}
