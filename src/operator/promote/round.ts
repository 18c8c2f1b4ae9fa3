import type { PromotionHost } from '../../rules/promotion.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { EXIT } from '../../system/failure.js';
import { shellJoin } from '../../system/process/shell.js';
import { plural } from '../../system/text/text.js';
import { type FetchedBranch, fetchStages, listStages, pushTo, type StageBranch } from './branches.js';
import type { OperatorGit } from './operator-git.js';
import { type ProofRequired, type ProofVerdict, verdictOn } from './proof.js';
import { byRepository } from './same-repository.js';

export interface RoundOptions extends ProofRequired {
  /** Earliest first. */
  branches: readonly string[];
  dryRun: boolean;
  look(io: Io): Promise<PromotionHost[]>;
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
  /** Set if it was proved, and the server was out of reach for the push. */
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

/** A push can fail because another came first, or go through although its answer is lost. The server knows which. */
async function pushed(step: PromotionStep, move: Move, git: OperatorGit): Promise<PromotionStep> {
  const { from, to } = move;
  const failure = await pushTo(git, to.name, from.tip);
  if (!failure) return step;
  const [now = to] = (await fetchStages(git, [to]).catch(ignore)) ?? [];
  if (now.commits.has(from.tip)) return step;
  if (!from.commits.has(now.tip)) return diverged({ ...move, to: now });
  if (now.tip !== to.tip) return { ...step, state: 'waiting', reason: `${to.name} moved during the push.` };
  const blocked: PromotionStep = { ...step, state: 'blocked', reason: failure.message, hint: failure.hint };
  return failure.kind === 'outage' ? { ...blocked, outage: true } : blocked;
}

/** A stage that has just been given a commit is no longer level with the next. */
function afterArrival(step: PromotionStep, earlier: PromotionStep | undefined): PromotionStep {
  if (step.state !== 'level' || earlier?.state !== 'promoted') return step;
  const { commit, subject } = earlier;
  return { ...step, commit, subject, state: 'waiting', reason: `It has yet to be proved on ${step.from}.` };
}

/** Judges every stage by one look at the branches, so that a commit moves one stage at most. */
export async function promoteOnce(git: OperatorGit, options: RoundOptions, io: Io): Promise<Round> {
  io.emit('step', `Reading ${git.address}`);
  const listed = await listStages(git, options.branches);
  if (listed.every(({ tip }) => tip === listed[0]?.tip))
    return { steps: pairsOf(listed).map(([from, to]) => level(from, to)), otherRepositories: [], stages: [] };

  // The machines are asked first, since that is slow: a fix that is pushed meanwhile must take its commit's place.
  const machines = await options.look(io);
  io.signal.throwIfAborted();
  io.emit('step', `Fetching ${git.address}`);
  const stages = await fetchStages(git, listed);
  const { ours, others } = byRepository(machines, git.address, (id) => stages.some(({ commits }) => commits.has(id)));
  const steps: PromotionStep[] = [];
  // The last goes first, or the push before it would replace the tip that it has proved.
  for (const [from, to] of pairsOf(stages).reverse()) {
    const move = { from, to, first: stages[0] ?? from };
    const step = judged(move, ours, options);
    const pushes = step.state === 'promoted' && !options.dryRun;
    if (pushes) io.emit('step', `Pushing to ${to.name}`);
    steps.unshift(pushes ? await pushed(step, move, git) : step);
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
