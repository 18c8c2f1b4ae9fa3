import { requireGit } from '../../code/git/git.js';
import { withScratch } from '../../state/scratch.js';
import type { Io } from '../../system/events.js';
import { EXIT, Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text/text.js';
import { formatDuration, sleep, stopwatch } from '../../system/time/duration.js';
import { operatorGit } from '../git/operator-git.js';
import { exitCodeOf, promoteOnce, type Round, type RoundOptions } from './round.js';
import type { PromotionStep } from './step.js';

const [MIN_PAUSE, MAX_PAUSE] = [1, 60];
/** How long a server may fail before the wait is given up, in seconds. */
const MAX_OUTAGE_SECONDS = 600;

type OnRound = (round: Round) => unknown;

/** The last stage that holds the commit once the round's pushes are made, or -1. */
function reached(commit: string, { stages, steps }: Round): number {
  return stages.findLastIndex(
    (stage, index) =>
      stage.commits.has(commit) || (steps[index - 1]?.state === 'promoted' && stages[index - 1]?.commits.has(commit)),
  );
}

/** The commit to go on with. A newer one carries it along, unless it was forced off the branch. */
function stillFollowed(commit: string | undefined, round: Round, io: Io): string {
  const newest = round.steps[0]?.commit ?? '';
  if (commit === undefined || commit === newest) return newest;
  if (round.stages.length === 0 || reached(commit, round) >= 0) return commit;
  io.emit(
    'notice',
    `${shortCommit(commit)} is no longer on any of the branches, so ${shortCommit(newest)} takes its place.`,
  );
  return newest;
}

/** A promotion stays in the result until that stage has other news. */
function withEarlier(steps: readonly PromotionStep[], earlier: readonly PromotionStep[] = []): PromotionStep[] {
  return steps.map((step, index) => {
    const before = earlier[index];
    return step.state === 'level' && before?.state === 'promoted' && before.commit === step.commit ? before : step;
  });
}

/** A push that met an outage blocks nothing yet, since the next round makes it again. */
function withPushesPutOff(round: Round): Round {
  const putOff = (step: PromotionStep): PromotionStep =>
    step.outage
      ? {
          ...step,
          state: 'waiting',
          hint: null,
          reasons: step.reasons.map((each) => (each.outage ? { ...each, effect: 'waiting', hint: null } : each)),
        }
      : step;
  return { ...round, steps: round.steps.map(putOff) };
}

/**
 * Goes on until the tip of the first stage is in the last, is blocked on its way, or `seconds` are up. What happens to
 * other commits meanwhile does not end it: this one may be their fix. Returns the exit code.
 */
export async function follow(once: () => Promise<Round>, seconds: number, onRound: OnRound, io: Io): Promise<number> {
  const elapsed = stopwatch();
  let last: Round | undefined;
  let wellAt = 0;
  const mayKeepTrying = (): boolean => elapsed() - wellAt <= MAX_OUTAGE_SECONDS;
  let commit: string | undefined;
  let trouble = '';
  for (;;) {
    const found = await once().catch((error: unknown) => {
      io.signal.throwIfAborted();
      if (!last || !(error instanceof Failure) || !mayKeepTrying()) throw error;
      if (error.message !== trouble) io.emit('warning', `${error.message}\nTrying again.`);
      trouble = error.message;
    });
    if (found) {
      if (trouble) io.emit('notice', 'It can be read again.');
      trouble = '';
      if (!found.steps.some(({ outage }) => outage)) wellAt = elapsed();
      const round = mayKeepTrying() ? withPushesPutOff(found) : found;
      last = { ...round, steps: withEarlier(round.steps, last?.steps) };
      await onRound(last);
      commit = stillFollowed(commit, round, io);
      const stage = reached(commit, round);
      const ahead = round.steps[stage];
      if (!ahead) return EXIT.ok;
      // If the commit has only just got there, what is blocked is the one before it.
      if (ahead.state === 'blocked' && round.stages[stage]?.commits.has(commit)) return EXIT.failed;
    }
    if (elapsed() >= seconds) {
      io.emit('notice', `${shortCommit(commit ?? '')} has not reached the last branch in ${formatDuration(seconds)}.`);
      return EXIT.notNow;
    }
    const pause = Math.min(MIN_PAUSE + elapsed() / 10, MAX_PAUSE, seconds - elapsed());
    io.emit('step', `Waiting for ${shortCommit(commit ?? '')} (${formatDuration(elapsed(), 2)})`);
    await sleep(Math.max(pause, 0), io.signal);
  }
}

export interface PromoteOptions extends RoundOptions {
  /** Without it, the origin of the checkout that the command is in. */
  repo?: string;
  /** For how many seconds to follow a commit. */
  wait?: number;
}

/** Moves each stage's tip on to the next, if it is proved. It keeps nothing, and returns the exit code. */
export async function promote(options: PromoteOptions, onRound: OnRound, io: Io): Promise<number> {
  await requireGit('papply', 'fetch', io);
  return withScratch(io.emit, async (scratch) => {
    const git = await operatorGit(options.repo, scratch, io);
    const once = (): Promise<Round> => promoteOnce(git, options, io);
    if (options.wait !== undefined) return follow(once, options.wait, onRound, io);
    const round = await once();
    await onRound(round);
    return exitCodeOf(round.steps);
  });
}
