import type { PromotionHost } from '../../rules/promotion.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import type { Failure } from '../../system/failure.js';
import { EXIT } from '../../system/failure.js';
import { shellJoin } from '../../system/process/shell.js';
import { plural } from '../../system/text/text.js';
import { stopwatch } from '../../system/time/duration.js';
import { type FetchedBranch, fetchStages, listStages, type StageBranch } from './branches.js';
import type { CompileCheck, Obstacle } from './obstacle.js';
import type { OperatorGit } from './operator-git.js';
import { type ProofRequired, type ProofVerdict, verdictOn } from './proof.js';
import { mayPush, pushTo } from './push.js';
import { byRepository } from './same-repository.js';

export interface RoundOptions extends ProofRequired {
  /** Earliest first. */
  branches: readonly string[];
  dryRun: boolean;
  look(io: Io): Promise<PromotionHost[]>;
  /** With --facts. */
  compile?: CompileCheck;
}

/** What became of the tip of one branch. */
export interface PromotionStep {
  from: string;
  to: string;
  commit: string;
  subject: string | null;
  state: 'promoted' | 'level' | 'waiting' | 'blocked';
  reason: string;
  /** What to do about it. */
  hint: string | null;
  /** Set if it is blocked only because a server was out of reach. */
  outage?: true;
  hosts: ProofVerdict['hosts'];
}

export interface Round {
  steps: PromotionStep[];
  /** The machines that were left out, since they follow another repository. */
  otherRepositories: string[];
  /** As they were before any push. There are none if all was level. */
  stages: FetchedBranch[];
}

/** The seconds that the checks may take before the machines are asked again. */
const MAX_REPORT_AGE = 10;

function stepOf(
  from: StageBranch & { subject?: string },
  to: StageBranch,
  state: PromotionStep['state'],
  reason: string,
): PromotionStep {
  const { name, tip, subject = null } = from;
  return { from: name, to: to.name, commit: tip, subject, state, reason, hint: null, hosts: [] };
}

const level = (from: StageBranch, to: StageBranch): PromotionStep =>
  stepOf(from, to, 'level', `${to.name} is level with ${from.name}.`);

function pairsOf<T>(list: readonly T[]): [T, T][] {
  return list.slice(1).map((later, index) => [list[index] as T, later]);
}

/** One stage, the next, and the first of all, where every change has to come in. */
interface Move {
  from: FetchedBranch;
  to: FetchedBranch;
  first: FetchedBranch;
}

function diverged({ from, to, first }: Move): PromotionStep {
  const own = [...to.commits].filter((commit) => !from.commits.has(commit));
  const lack = `${to.name} has ${plural(own.length, 'commit')} that ${from.name} lacks`;
  if (first.commits.has(to.tip)) return stepOf(from, to, 'waiting', `${lack}, until ${first.name} is promoted.`);
  const commands = [
    ['git', 'fetch', 'origin'],
    ['git', 'switch', '--detach', `origin/${first.name}`],
    ['git', 'merge', `origin/${to.name}`],
    ['git', 'push', 'origin', `HEAD:${first.name}`],
  ];
  return {
    ...stepOf(from, to, 'blocked', `${lack}.`),
    hint: [
      // With the stages in the wrong order, these commands would put unproved commits on the last one.
      `If ${to.name} is the earlier stage, name it first. Otherwise, since papply never forces or merges, merge ${to.name} into ${first.name}, and the result is promoted once it is proved:`,
      ...commands.map((words) => `  ${shellJoin(words)}`),
    ].join('\n'),
  };
}

function judged(move: Move, machines: readonly PromotionHost[], demands: ProofRequired): PromotionStep {
  const { from, to } = move;
  if (from.tip === to.tip) return level(from, to);
  if (!from.commits.has(to.tip)) return diverged(move);
  const { state, reason, ...more } = verdictOn({ branch: from.name, commit: from.tip }, machines, demands);
  return { ...stepOf(from, to, state === 'proved' ? 'promoted' : state, reason), ...more };
}

function obstacleOf({ message, hint, kind }: Failure): Obstacle {
  return { reason: message, hint, ...(kind === 'outage' && { outage: true }) };
}

/** What would stop a commit that has been proved. It is asked at once, so that nobody waits out a soak in vain. */
async function obstacleTo(
  move: Move,
  machines: readonly PromotionHost[],
  git: OperatorGit,
  { compile }: RoundOptions,
  io: Io,
): Promise<Obstacle | undefined> {
  const refusal = await mayPush(git, move.to);
  return refusal ? obstacleOf(refusal) : compile?.(git, move, machines, io);
}

/** A push can fail because another came first, or go through although its answer is lost. The server knows which. */
async function pushed(step: PromotionStep, move: Move, git: OperatorGit, withFiles: boolean): Promise<PromotionStep> {
  const { from, to } = move;
  const failure = await pushTo(git, to.name, from.tip);
  if (!failure) return step;
  const [now = to] = (await fetchStages(git, [to], { withFiles }).catch(ignore)) ?? [];
  if (now.commits.has(from.tip)) return step;
  if (!from.commits.has(now.tip)) return diverged({ ...move, to: now });
  if (now.tip !== to.tip) return { ...step, state: 'waiting', reason: `${to.name} moved during the push.` };
  return { ...step, state: 'blocked', ...obstacleOf(failure) };
}

/** A stage that has just been given a commit is no longer level with the next. */
function afterArrival(step: PromotionStep, earlier: PromotionStep | undefined): PromotionStep {
  if (step.state !== 'level' || earlier?.state !== 'promoted') return step;
  const { commit, subject } = earlier;
  return { ...step, commit, subject, state: 'waiting', reason: `It has yet to be proved on ${step.from}.` };
}

/** Judges every stage by one look at the branches, so that a commit moves one stage at most. */
export async function promoteOnce(
  git: OperatorGit,
  options: RoundOptions,
  io: Io,
  isSecondLook = false,
): Promise<Round> {
  io.emit('step', `Reading ${git.address}`);
  const listed = await listStages(git, options.branches);
  if (listed.every(({ tip }) => tip === listed[0]?.tip))
    return { steps: pairsOf(listed).map(([from, to]) => level(from, to)), otherRepositories: [], stages: [] };

  // The machines are asked first, since that is slow: a fix that is pushed meanwhile must take its commit's place.
  const machines = await options.look(io);
  io.signal.throwIfAborted();
  io.emit('step', `Fetching ${git.address}`);
  const withFiles = options.compile !== undefined;
  const stages = await fetchStages(git, listed, { withFiles });
  const { ours, others } = byRepository(machines, git.address, (id) => stages.some(({ commits }) => commits.has(id)));
  const elapsed = stopwatch();
  const verdicts: [Move, PromotionStep][] = [];
  for (const [from, to] of pairsOf(stages)) {
    const move = { from, to, first: stages[0] ?? from };
    const step = judged(move, ours, options);
    const mayMove = step.state !== 'level' && step.state !== 'blocked' && from.commits.has(to.tip);
    const obstacle = mayMove && (await obstacleTo(move, ours, git, options, io));
    verdicts.push([move, obstacle ? { ...step, state: 'blocked', ...obstacle } : step]);
  }
  // A canary may have failed during a long compile, whose result is kept for the second look.
  if (!isSecondLook && elapsed() > MAX_REPORT_AGE) return promoteOnce(git, options, io, true);
  const steps: PromotionStep[] = [];
  // The last goes first, or the push before it would replace the tip that it has proved.
  for (const [move, step] of verdicts.reverse()) {
    const pushes = step.state === 'promoted' && !options.dryRun;
    if (pushes) io.emit('step', `Pushing to ${step.to}`);
    steps.unshift(pushes ? await pushed(step, move, git, withFiles) : step);
  }
  return {
    steps: steps.map((step, index) => afterArrival(step, steps[index - 1])),
    otherRepositories: others.map(({ host }) => host),
    stages,
  };
}

/** Trouble at any stage outranks progress at another. */
export function exitCodeOf(steps: readonly PromotionStep[]): number {
  const some = (state: PromotionStep['state']): boolean => steps.some((step) => step.state === state);
  if (some('blocked')) return EXIT.failed;
  return some('waiting') && !some('promoted') ? EXIT.notNow : EXIT.ok;
}
