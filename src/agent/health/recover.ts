import type { CheckOutcome, HealthReport } from '../../contract/health.js';
import { failingIn, REACH_CHECK } from '../../contract/health.js';
import type { Release } from '../../source/source.js';
import { withSource } from '../../source/source.js';
import type { AppliedRelease } from '../../state/ledger/ledger.js';
import { currentOf, previousOf, rejectionOf } from '../../state/ledger/ledger.js';
import { readLedger, record } from '../../state/ledger/store.js';
import type { Paths } from '../../state/paths.js';
import { timeIn } from '../../system/duration.js';
import type { Emit, Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { passOver } from '../../system/passed-over.js';
import { clip, shortCommit, someOf } from '../../system/text.js';
import { chooseWayBack } from '../choose/way-back.js';
import type { Deployed, DeployJob, DeployOptions } from '../deploy.js';
import { deploy } from '../deploy.js';
import { fixedPin } from './baseline.js';
import { examine, failingText, unhealthy } from './examine.js';

/** What auto-rollback did about a commit that broke a check. */
export interface Recovery {
  /** The whole story, which is the run's failure. */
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

const named = ({ commit, subject }: Release): string => `${shortCommit(commit)} "${clip(subject, 44)}"`;

/** A commit whose run was killed before its checks can have cut the machine off, so that later runs apply nothing. */
async function examineUnproved(options: DeployOptions, io: Io): Promise<Suspect | undefined> {
  const ledger = readLedger(options.paths);
  const current = currentOf(ledger);
  if (!current?.baseline || rejectionOf(ledger, current.commit)) return undefined;
  const { baseline } = current;
  const release = await withSource(options, ledger, io, (source) => source.reopen(current));
  const found = await examine(release, { baseline, reach: baseline.reachable, changed: false }, options, io);
  return found && { ...found, release };
}

function reject({ release, broken }: Suspect, paths: Paths, emit: Emit): boolean {
  const reason = `it broke the health check ${someOf(
    broken.map(({ name }) => `"${clip(name, 100)}"`),
    3,
  )}`;
  const rejection = { commit: release.commit, reason, by: 'auto-rollback', at: timeIn(0) };
  record(paths, { kind: 'rejected', rejection }, emit);
  return true;
}

function staying({ release, health }: Suspect, why: string, hint: string): Recovery {
  const message = `${failingText(failingIn(health))}\n${why}, so it stays on ${shortCommit(release.commit)}.`;
  return { from: release.commit, health, failure: new Failure('apply', message, { hint }) };
}

function afterwards({ health, failure }: Deployed): string {
  if (health?.ok === false) return `The machine is still unhealthy.\n${unhealthy(health, failure).message}`;
  return failure ? `That did not go well either: ${failure.message}` : 'The machine is healthy again.';
}

async function goBack(
  suspect: Suspect,
  good: AppliedRelease,
  job: DeployJob,
  options: DeployOptions,
): Promise<Recovery> {
  const { release, broken } = suspect;
  const { paths } = options;
  const { io } = job.recording;
  const from = release.commit;
  const lostReach = broken.some(({ name }) => name === REACH_CHECK);
  // Only the way back can tell a commit that cut the machine off from an outage.
  const mayBeOutage = lostReach && broken.length === 1;
  let rejected = !mayBeOutage && reject(suspect, paths, io.emit);
  io.emit('warning', `${shortCommit(release.commit)} broke a health check. Going back to ${shortCommit(good.commit)}.`);

  const choice = await chooseWayBack(
    release.commit,
    good,
    { puppet: job.launcher.puppet, node: job.choice.node },
    options,
    io,
  );
  const back =
    choice.kind === 'ready' ? await deploy(choice.release, { ...job, choice, reach: lostReach }, options) : undefined;
  const tell = (lines: string[], hint: string, outage = false): Failure =>
    new Failure('apply', [failingText(broken), ...lines].join('\n'), { hint, outage });

  if (!back?.touched) {
    const why = choice.kind === 'failed' ? choice.failure : back?.failure;
    const lines = [
      `${named(release)} ${rejected ? 'is rejected' : 'may be the cause'}.`,
      `The machine could not go back to ${shortCommit(good.commit)}: ${why?.message}`,
    ];
    return {
      from,
      rejected,
      health: suspect.health,
      failure: tell(lines, 'Push a fix, or pin the machine to an earlier commit.'),
    };
  }
  const wentBack = `The machine went back to ${named(back.release)}.`;
  if (mayBeOutage && back.health?.checks.some(({ name, ok }) => name === REACH_CHECK && ok))
    rejected = reject(suspect, paths, io.emit);
  if (rejected) {
    const hint = 'Push a fix. To try this commit again: papply run --ignore-rejected';
    return {
      from,
      rejected,
      back,
      health: back.health,
      failure: tell([`${named(release)} is rejected.`, wentBack, afterwards(back)], hint),
    };
  }
  const onlyReach = !back.failure && failingIn(back.health).length === 1;
  const lines = [
    wentBack,
    `That did not help, so it counts as an outage, and ${shortCommit(release.commit)} is not rejected.`,
    ...(onlyReach ? [] : [afterwards(back)]),
  ];
  return {
    from,
    back,
    health: back.health,
    failure: tell(lines, 'The first run that reaches the repository tries it again.', onlyReach),
  };
}

/** Goes back, once, if the commit that the machine is now on broke a check. `applied` is what this run applied. */
export async function recover(
  applied: Deployed | undefined,
  job: DeployJob,
  options: DeployOptions,
): Promise<Recovery | undefined> {
  const { io } = job.recording;
  if (!options.health.autoRollback || options.config.failure || io.signal.aborted) return undefined;
  const suspect = applied
    ? applied.health && { release: applied.release, health: applied.health, broken: applied.broken ?? [] }
    : await examineUnproved(options, io).catch(passOver);
  if (!suspect || suspect.health.ok) return undefined;
  const { branch } = suspect.release;
  if (fixedPin(options, branch)) return staying(suspect, 'This machine is pinned', 'To go back: papply pin --previous');
  if (suspect.broken.length === 0) {
    if (applied?.baseline) io.emit('notice', 'The same checks failed before this commit, so it is not blamed.');
    return undefined;
  }
  const good = previousOf(readLedger(options.paths));
  if (good) return goBack(suspect, good, job, options);
  return staying(suspect, `This machine has no good release of ${branch}`, 'Push a fix, or mend the machine.');
}
