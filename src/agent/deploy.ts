import { existsSync } from 'node:fs';
import { type Release, releaseName } from '../code/source/source.js';
import { type RunResult, withoutValues } from '../contract/run-record.js';
import { isNoop } from '../puppet/agent-args.js';
import { type ApplyJob, apply } from '../puppet/apply.js';
import { inventoryIn } from '../puppet/inventory.js';
import type { Launcher } from '../puppet/launch.js';
import type { PublishedRelease } from '../puppet/layout.js';
import { sendReport } from '../puppet/send-report.js';
import type { Applied } from '../puppet/verdict.js';
import { judgeCommit } from '../rules/run-result.js';
import { keepClasses } from '../state/classes.js';
import type { Recording } from '../state/history/recorder.js';
import { keepInventory } from '../state/inventory.js';
import { currentRelease, fallbackOf, isOn } from '../state/ledger/ledger.js';
import type { Baseline, ChosenRelease, Ledger } from '../state/ledger/shape.js';
import { readLedger, updateLedger } from '../state/ledger/store.js';
import { writeUndo } from '../state/ledger/undo.js';
import { asFailure, during, Failure } from '../system/failure.js';
import type { Choice } from './choose/choice.js';
import { isPinnedCode } from './choose/request.js';
import { keepAnswer } from './choose/rollback.js';
import { changeKey } from './choose/skip.js';
import { listLinkFor, noteAsks, noteGoodRun } from './collected.js';
import { isLinked, linkEnvironment, undoFor, undoLink, withScratchLink } from './environment-link.js';
import { baselineFor } from './health/baseline.js';
import { checkHealth, type HealthFindings, type HealthJob } from './health/health.js';
import type { Options } from './options.js';
import { keepFacts, speaksForMachine } from './own-facts.js';
import { ownKeyring } from './own-key.js';
import { releaseFacts } from './record.js';
import { triesOtherTree } from './scope.js';

export interface DeployJob {
  launcher: Launcher;
  recording: Recording;
  choice: Exclude<Choice, { kind: 'skip' }>;
  /** Called before Puppet begins on a release that the machine is not on, or has never run well. */
  onNewCommit(): Promise<void>;
  /** Why this is the fallback. */
  reason?: string;
  /** Set when auto-rollback goes back. `reach` asks whether the repository is in reach afterwards. */
  rollback?: { reach: boolean };
}

export interface Deployed extends Applied, Partial<HealthFindings> {
  release: Release;
  /** How the machine was before it, if it could be blamed. */
  baseline?: Baseline;
  result?: RunResult | null;
}

type Checked = Omit<Deployed, 'release'>;

export type DeployOptions = Options<
  'paths' | 'source' | 'request' | 'node' | 'layout' | 'puppet' | 'policy' | 'health' | 'checkIn' | 'config'
>;
type RunPuppet = (code: PublishedRelease, note?: Pick<ApplyJob, 'untouched' | 'durable'>) => Promise<Applied>;

const notStarted = (error: unknown): Applied => ({
  touched: false,
  reported: false,
  failure: asFailure(error, 'release'),
});

/** Null if Puppet changed nothing, and could not have. */
export function resultFor(
  { touched, extract, failure, health, baseline, broken = [] }: Checked,
  trial: boolean,
): RunResult | null {
  if (!touched || extract?.noop) return null;
  return judgeCommit({
    trial,
    exitCode: failure?.exitCode,
    completed: extract?.completed === true,
    health,
    watched: baseline !== undefined,
    brokeCheck: broken.length > 0,
  });
}

/** Who chose the release, and whether by a name that need not be on its branch. One that stands in keeps what it had. */
export function howChosen(
  { commit, tip }: Release,
  { choice: { held, request }, reason }: DeployJob,
  { refAsked }: DeployOptions['request'],
): Pick<ChosenRelease, 'from' | 'offBranch'> {
  if (held?.reason) return { from: held.stay.from };
  const from = request?.from ?? null;
  if (reason) return { from };
  const isNamed = request?.ref !== undefined && (from === 'pin' || refAsked);
  return { from, offBranch: isNamed && commit !== tip };
}

/** If not, the link and the ledger are right whether or not Puppet begins, so a power loss need not show which. */
function movesMachine(release: Release, options: DeployOptions): boolean {
  const current = currentRelease(readLedger(options.paths));
  return !(current?.id === release.id && isOn(current, release) && isLinked(release, options));
}

/** Whether the machine checks in before Puppet begins, since the release may take it down. */
export function checksInFirst(release: Release, ledger: Ledger, { choice, reason, rollback }: DeployJob): boolean {
  // After another commit in the same run, this check-in would replace the one that names that commit.
  if (rollback || (reason && choice.kind === 'ready')) return false;
  const current = currentRelease(ledger);
  // One that hangs never gets to the check-in at the end, and the one before its first run may have been lost.
  return current?.id !== release.id || !current.everGood;
}

/** New code is applied only once the ledger has it on disk, or a reboot could bring the older code back. */
function begin(release: Release, baseline: Baseline | undefined, job: DeployJob, options: DeployOptions): void {
  const { paths, request } = options;
  const tried = triesOtherTree(job.recording.soFar(), options) || undefined;
  const chosen = { ...release, ...howChosen(release, job, request), baseline, tried };
  const isNew = fallbackOf(readLedger(paths), release.url, release.branch)?.id !== release.id;
  const stored = updateLedger(paths, { kind: 'began', release: chosen }, job.recording.io.emit);
  if (stored || !isNew) return;
  throw new Failure('release', `Cannot write to the state directory ${paths.stateDir}, so no new code is applied.`, {
    hint: 'Free some space there, or mount it read-write.',
  });
}

/** Until this ends, the ledger has the release as in flight, so that a kill leaves it unproved. */
function checkAfterApply(
  { release, extract }: Deployed,
  how: HealthJob,
  { recording }: DeployJob,
  options: DeployOptions,
): Promise<Partial<Checked> | undefined> {
  // A rollback names what a commit changed, even if its run was killed here.
  const onStart = (): unknown =>
    extract && recording.update({ resources: extract.resources, changes: withoutValues(extract.changes) });
  return checkHealth(release, { ...how, onStart }, options, recording.io).catch((error: unknown) => ({
    failure: asFailure(error, 'apply'),
    reported: false,
  }));
}

/** The only code that points a link in environments/ at a new release, or enters one in the ledger. */
async function applyForReal(
  release: Release,
  job: DeployJob,
  options: DeployOptions,
  runPuppet: RunPuppet,
): Promise<Checked> {
  const { paths } = options;
  const { io, soFar, update } = job.recording;
  const { choice, rollback } = job;
  const fetched = choice.revision !== undefined && choice.revision.found !== 'here';
  const { baseline, resumed } = rollback ? {} : await baselineFor(release, fetched, options, io);
  const undo = undoFor(release, soFar(), paths);
  const durable = movesMachine(release, options);
  const untouched = writeUndo(paths, undo, durable, io.emit);
  const { trial, noop } = soFar();
  update({ ...releaseFacts(release), noop: false });
  const checksIn = checksInFirst(release, readLedger(paths), job);
  const applied = await during('release', async () => {
    begin(release, baseline, job, options);
    if (checksIn && !options.source.tried) await job.onNewCommit();
    return runPuppet(linkEnvironment(release, options.layout, paths.environments), { untouched, durable });
  }).catch((error: unknown) => ({ ...notStarted(error), touched: !existsSync(untouched) }));

  // Before the checks, which a kill could cut short.
  if (applied.extract?.noop === false) updateLedger(paths, { kind: 'refreshed', report: applied.extract }, io.emit);
  let checked: Checked = { ...applied, baseline };
  const beforeChecks = resultFor(applied, trial);
  if (beforeChecks === 'good' || beforeChecks === 'failed') {
    const changed = resumed || applied.extract?.resources.changed !== 0;
    const reach = rollback?.reach ?? (changed && baseline?.reachable === true);
    checked = { ...checked, ...(await checkAfterApply({ ...applied, release }, { baseline, reach }, job, options)) };
  }

  const result = resultFor(checked, trial);
  if (!result) {
    undoLink(undo, paths, io.emit);
    update({ ...undo.before, noop });
  } else {
    if (result === 'good') noteGoodRun(paths, io.emit);
    const key = job.reason ? undefined : changeKey(release, choice.node, job.launcher.puppet, options);
    updateLedger(paths, { kind: 'ended', result, key }, io.emit);
    if (result === 'good' && choice.node) keepAnswer(choice.node, paths, io.emit);
  }
  return { ...checked, result };
}

/** Has Puppet apply a release. A no-op run leaves the link and the ledger alone. */
export async function deploy(release: Release, job: DeployJob, options: DeployOptions): Promise<Deployed> {
  const { launcher, choice, reason } = job;
  const { io } = job.recording;
  const runPuppet: RunPuppet = async (code, note) => {
    io.emit('step', `Applying ${releaseName(release)}`);
    const list = await listLinkFor(launcher.puppet, options, io);
    const { trial } = job.recording.soFar();
    const applied = await apply(
      {
        launcher,
        code,
        layout: options.layout,
        node: choice.node,
        pinned: isPinnedCode(choice.request),
        openSecret: ownKeyring(options, io),
        list,
        ignoreLosses: options.policy.ignoreLosses,
        reason,
        trial,
        ...note,
      },
      options.puppet,
      io,
    );
    if (applied.touched && !trial) keepClasses(launcher.puppet.paths.classfile, options.paths, io.emit);
    if (applied.seen && list?.queries && !trial) await noteAsks(applied.seen, applied.touched && !reason, options, io);
    if (applied.reported) await sendReport(launcher.puppet.paths.lastrunreport, options.puppet, io.emit);
    return applied;
  };
  const noop = isNoop(options.puppet, launcher.puppet.conf);
  // A kill must not leave the record of a run that may have changed anything.
  if (noop) job.recording.update({ noop });
  const applying = noop ? withScratchLink(release, options, runPuppet) : applyForReal(release, job, options, runPuppet);
  const deployed = { ...(await applying.catch(notStarted)), release };
  const about = { puppet: launcher.puppet, answer: choice.node, run: job.recording.soFar(), release };
  if (deployed.seen) keepFacts(deployed.seen, about, options, io.emit);
  if (deployed.facts && speaksForMachine(about.run, options))
    keepInventory(inventoryIn(deployed.facts, options.puppet.checkInFacts, io.emit), options.paths, io.emit);
  return deployed;
}
