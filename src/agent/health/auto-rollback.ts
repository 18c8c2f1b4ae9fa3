import type { Release } from '../../code/source/source.js';
import { withSource } from '../../code/source/with-source.js';
import { answersText } from '../../contract/bad-change.js';
import { type CheckOutcome, failingIn, type HealthReport, REACH_CHECK } from '../../contract/health.js';
import { AUTO_ROLLBACK, rejectionOf } from '../../contract/hold.js';
import { readCollected } from '../../node-list/exports/collected.js';
import { entries, records } from '../../state/history/store.js';
import { changeOf, currentRelease, lastGoodRelease } from '../../state/ledger/ledger.js';
import type { AppliedRelease } from '../../state/ledger/shape.js';
import { readLedger } from '../../state/ledger/store.js';
import type { Paths } from '../../state/paths.js';
import type { Emit, Io } from '../../system/events.js';
import { Failure, messageOf } from '../../system/failure.js';
import { clip, commitWithSubject, shortCommit, someOf } from '../../system/text/text.js';
import { timeIn } from '../../system/time/duration.js';
import { fixedPin } from '../choose/request.js';
import { chooseRollback } from '../choose/rollback.js';
import { type Deployed, type DeployJob, type DeployOptions, deploy } from '../deploy.js';
import { reject } from '../rejections.js';
import { checkHealth, failingText, unhealthy } from './health.js';

/** What auto-rollback did about a commit that broke a check. */
export interface AutoRollback {
  /** All that happened, which is the run's failure. */
  failure: Failure;
  /** The commit that broke it. */
  from: string;
  rejected?: boolean;
  /** The good release, if Puppet began to apply it. */
  back?: Deployed;
  health?: HealthReport;
}

interface Suspect {
  release: Release;
  health: HealthReport;
  broken: CheckOutcome[];
}

const named = ({ commit, subject }: Release): string => commitWithSubject(commit, subject);

/** A commit whose run was killed before its checks can have cut the machine off, so that later runs apply nothing. */
async function checkUnproved(options: DeployOptions, io: Io): Promise<Suspect | undefined> {
  const ledger = readLedger(options.paths);
  const current = currentRelease(ledger);
  if (!current?.baseline || rejectionOf(ledger, current.commit)) return undefined;
  const { baseline } = current;
  try {
    const release = await withSource(options, ledger, io, (source) => source.reopen(current));
    const found = await checkHealth(release, { baseline, reach: baseline.reachable }, options, io);
    return found && { ...found, release };
  } catch (error) {
    io.emit('warning', `Could not check whether ${shortCommit(current.commit)} broke the machine. ${messageOf(error)}`);
    return undefined;
  }
}

function blame({ release, broken }: Suspect, paths: Paths, emit: Emit): void {
  const names = broken.map(({ name }) => `"${clip(name, 100)}"`);
  const reason = `it broke the health check ${someOf(names, 3)}`;
  const rejection = { ...changeOf(readLedger(paths), release), reason, by: AUTO_ROLLBACK, at: timeIn(0) };
  reject(rejection, { trigger: AUTO_ROLLBACK, user: null }, paths, emit);
}

function staying({ release, health }: Suspect, why: string, hint: string): AutoRollback {
  const message = `${failingText(failingIn(health))}\n${why}, so it stays on ${shortCommit(release.commit)}.`;
  return { from: release.commit, health, failure: new Failure('apply', message, { hint }) };
}

function afterwards({ health, failure }: Deployed): string {
  if (health?.ok === false) return `The machine is still unhealthy.\n${unhealthy(health, failure).message}`;
  if (failure) return `The rollback failed too: ${failure.message}`;
  return health ? 'The machine is healthy again.' : 'That release has no health checks.';
}

/** Without this, a commit whose harm passes for an outage would come and go with every run. */
function wentBackBefore(commit: string, paths: Paths): boolean {
  return records(entries(paths, 'history')).some(({ rolledBack }) => rolledBack?.from === commit);
}

/** What the built-in check said, if it ran. */
function reachAfter(back: Deployed | undefined): boolean | undefined {
  return back?.health?.checks.find(({ name }) => name === REACH_CHECK)?.ok;
}

/** How a rollback that Puppet applied ended. */
function wentBack({ release }: Suspect, back: Deployed, rejected: boolean, listChanged: boolean): Failure {
  const arrival = `The machine rolled back to ${named(back.release)}.`;
  if (rejected) {
    const until = answersText({ commit: release.commit, base: release.folder ? undefined : back.release.commit });
    const hint = `The change in ${shortCommit(release.commit)} is held back until ${until}.\nTo try it again: papply run --ignore-rejected`;
    return new Failure('apply', [`${named(release)} is rejected.`, arrival, afterwards(back)].join('\n'), { hint });
  }
  if (listChanged && reachAfter(back) !== false) {
    const verdict = `That did not help, and what it collects from the node list has changed too. So ${shortCommit(release.commit)} is not rejected.`;
    const hint = "Look at the last commits of the node list's branch. The next run tries the code again.";
    return new Failure('apply', [arrival, verdict, afterwards(back)].join('\n'), { hint, kind: 'node-list' });
  }
  const outage = !back.failure && failingIn(back.health).length === 1;
  const why = reachAfter(back) === false ? 'That did not help, so it counts as an outage' : 'It may be an outage';
  const verdict = `${why}, and ${shortCommit(release.commit)} is not rejected.`;
  const hint = 'The first run that reaches the repository tries it again.';
  return new Failure('apply', [arrival, verdict, ...(outage ? [] : [afterwards(back)])].join('\n'), {
    hint,
    kind: outage ? 'outage' : 'other',
  });
}

function stuck({ release }: Suspect, good: AppliedRelease, rejected: boolean, why: Failure | undefined): Failure {
  const verdict = `${named(release)} ${rejected ? 'is rejected' : 'may be the cause'}.`;
  const message = `${verdict}\nThe machine could not roll back to ${shortCommit(good.commit)}: ${why?.message}`;
  return new Failure('apply', message, { hint: 'Push a fix, or pin the machine to an earlier commit.' });
}

async function goBack(
  suspect: Suspect,
  good: AppliedRelease,
  job: DeployJob,
  options: DeployOptions,
): Promise<AutoRollback> {
  const { release, broken } = suspect;
  const { io } = job.recording;
  const from = release.commit;
  const reach = broken.some(({ name }) => name === REACH_CHECK);
  // Only the rollback can tell a commit that cut the machine off from an outage, or a bad commit from a bad list.
  const listChanged = readCollected(options.paths)?.unproved === true;
  const isCertain = !listChanged && (!reach || broken.length > 1 || wentBackBefore(from, options.paths));
  if (isCertain) blame(suspect, options.paths, io.emit);
  io.emit('warning', `${shortCommit(from)} broke a health check. Rolling back to ${shortCommit(good.commit)}.`);

  const known = { puppet: job.launcher.puppet, node: job.choice.node };
  const choice = await chooseRollback(from, good, known, options, io);
  const backJob: DeployJob = { ...job, choice, rollback: { reach } };
  const tried = choice.kind === 'ready' ? await deploy(choice.release, backJob, options) : undefined;
  const back = tried?.touched ? tried : undefined;
  const stillFails = ({ name }: CheckOutcome): boolean =>
    name === REACH_CHECK ? reachAfter(back) !== true : failingIn(back?.health).some((each) => each.name === name);
  const helped = back !== undefined && !broken.every(stillFails);
  if (!isCertain && helped) blame(suspect, options.paths, io.emit);

  const rejected = isCertain || helped;
  const why = choice.kind === 'failed' ? choice.failure : tried?.failure;
  const end = back ? wentBack(suspect, back, rejected, listChanged) : stuck(suspect, good, rejected, why);
  const failure = end.with({ message: `${failingText(broken)}\n${end.message}` });
  return { from, rejected, back, health: (back ?? suspect).health, failure };
}

/** Goes back, once, if the commit that the machine is now on broke a check. `applied` is what this run applied. */
export async function autoRollback(
  applied: Deployed | undefined,
  job: DeployJob,
  options: DeployOptions,
): Promise<AutoRollback | undefined> {
  const { io } = job.recording;
  if (!options.health.autoRollback || options.config.failure || io.signal.aborted) return undefined;
  const suspect = applied
    ? applied.health && { release: applied.release, health: applied.health, broken: applied.broken ?? [] }
    : await checkUnproved(options, io);
  if (!suspect || suspect.health.ok) return undefined;
  const { branch } = suspect.release;
  if (fixedPin(options, branch))
    return staying(suspect, 'This machine is pinned', 'To roll back: papply pin --previous');
  if (suspect.broken.length === 0) {
    if (applied?.baseline) io.emit('notice', 'The same checks failed before this commit, so it is not blamed.');
    return undefined;
  }
  const good = lastGoodRelease(readLedger(options.paths));
  if (good) return goBack(suspect, good, job, options);
  return staying(suspect, `This machine has no good release of ${branch}`, 'Push a fix, or fix the machine.');
}
