import { DEFAULT_BRANCH } from '../../node-list/list.js';
import { isUnverified } from '../../rules/acceptance.js';
import type { PromotionHost } from '../../rules/promotion.js';
import { fileName } from '../../store/names.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { EXIT, Failure, messageOf } from '../../system/failure.js';
import { stopwatch } from '../../system/time/duration.js';
import { labelOf } from '../fleet/result.js';
import type { OperatorGit } from '../git/operator-git.js';
import { mayPush, pushTo } from '../git/push.js';
import { type FetchedBranch, fetchStages, historyOf, listStages, type StageBranch } from './branches.js';
import type { ProofRequired } from './proof.js';
import type { Reason } from './reasons.js';
import { byRepository } from './same-repository.js';
import { divergence, judged, level, type Move, type PromotionStep, withReasons } from './step.js';

/** Compiles what the later stage's machines would get, and says why that blocks the promotion, if it does. */
export type CompileCheck = (
  git: OperatorGit,
  move: Move,
  machines: readonly PromotionHost[],
  io: Io,
) => Promise<Reason | undefined>;

export interface RoundOptions extends ProofRequired {
  /** Earliest first. */
  branches: readonly string[];
  dryRun: boolean;
  /** Level branches are not reported, so their machines need not be asked. */
  quiet: boolean;
  /** The machines to leave out, by certname or short name. */
  ignoredHosts: readonly string[];
  look(io: Io): Promise<PromotionHost[]>;
  /** With --facts. */
  compile?: CompileCheck;
  /** Called with the steps that are about to be pushed. */
  beforePush?(steps: PromotionStep[], stages: FetchedBranch[]): unknown;
}

/** What was left out, and why. */
interface LeftOut {
  otherRepositories: string[];
  ignoredHosts: string[];
  /** The files in the store that are nobody's check-in. */
  strayFiles: string[];
}

export const NOTHING_LEFT_OUT: LeftOut = { otherRepositories: [], ignoredHosts: [], strayFiles: [] };

export interface Round extends LeftOut {
  steps: PromotionStep[];
  /** As they were before any push. There are none if all was level. */
  stages: FetchedBranch[];
}

/** The seconds that the checks may take before the machines are asked again. */
const MAX_REPORT_AGE = 10;

function pairsOf<T>(list: readonly T[]): [T, T][] {
  return list.slice(1).map((later, index) => [list[index] as T, later]);
}

function refusal({ message, hint, kind }: Failure): Reason {
  return { effect: 'blocked', text: message, hint, ...(kind === 'outage' && { outage: true }) };
}

function lostList({ address }: OperatorGit): Failure {
  return new Failure(
    'fetch',
    `Machines sign their check-ins, but ${address} has no node list on "${DEFAULT_BRANCH}".`,
    {
      kind: 'node-list',
      hint: 'Name its branch with --nodes, or push it again if it was deleted. Nothing was promoted.',
    },
  );
}

/** A short name will do, if only one machine has it. */
function machinesCalled(name: string, machines: readonly PromotionHost[]): PromotionHost[] {
  const exact = machines.filter((each) => each.host === name || labelOf(each) === name);
  const short = machines.filter(({ host }) => host.split('.')[0] === name);
  return exact.length > 0 || new Set(short.map(({ host }) => host)).size > 1 ? exact : short;
}

export async function lookAtMachines(
  { look, ignoredHosts }: RoundOptions,
  io: Io,
): Promise<{ machines: PromotionHost[] } & LeftOut> {
  const all = await look(io);
  io.signal.throwIfAborted();
  const ignored = new Set(ignoredHosts.flatMap((name) => machinesCalled(name, all)));
  const isIgnored = (machine: PromotionHost): boolean => ignored.has(machine);
  return {
    machines: all.filter((each) => !each.stray && !isIgnored(each)),
    otherRepositories: [],
    ignoredHosts: [...new Set(all.filter(isIgnored).map(labelOf))],
    strayFiles: all.filter(({ stray }) => stray).map(({ host }) => fileName({ certname: host })),
  };
}

/** With nothing to promote, machines that cannot be asked are no failure. */
async function levelRound(stages: readonly StageBranch[], options: RoundOptions, io: Io): Promise<Round> {
  const warn = (error: unknown): undefined => {
    io.signal.throwIfAborted();
    io.emit('warning', `papply cannot tell how the machines are. ${messageOf(error)}`);
  };
  const machines = (!options.quiet && (await lookAtMachines(options, io).catch(warn))?.machines) || [];
  return { ...NOTHING_LEFT_OUT, steps: pairsOf(stages).map(([from, to]) => level(from, to, machines)), stages: [] };
}

/** What would stop a commit that has been proved. It is asked at once, so that nobody waits out a soak in vain. */
async function obstaclesTo(
  move: Move,
  machines: readonly PromotionHost[],
  git: OperatorGit,
  { compile }: RoundOptions,
  io: Io,
): Promise<Reason[]> {
  if (move.to.commits.has(move.from.tip)) return [];
  const failure = await mayPush(git, move.to);
  // What a machine says can leave its node uncompiled.
  const verified = machines.filter((each) => !isUnverified(each));
  const broken = await compile?.(git, move, verified, io);
  return [...(failure ? [refusal(failure)] : []), ...(broken ? [broken] : [])];
}

/** A push can fail because another came first, or go through although its answer is lost. The server knows which. */
async function pushed(step: PromotionStep, move: Move, git: OperatorGit, withFiles: boolean): Promise<PromotionStep> {
  const { from, to } = move;
  const failure = await pushTo(git, to.name, from.tip);
  if (!failure) return step;
  const [now = to] = (await fetchStages(git, [to], { withFiles }).catch(ignore)) ?? [];
  if (now.commits.has(from.tip)) return step;
  if (!from.commits.has(now.tip)) return withReasons(step, divergence({ ...move, to: now }));
  const moved: Reason = { effect: 'waiting', text: `${to.name} moved during the push.`, hint: null };
  return withReasons(step, [now.tip === to.tip ? refusal(failure) : moved]);
}

/** A stage that has just been given a commit is no longer level with the next. */
function afterArrival(step: PromotionStep, earlier: PromotionStep | undefined): PromotionStep {
  if (step.state !== 'level' || earlier?.state !== 'promoted') return step;
  const { commit, subject } = earlier;
  return withReasons({ ...step, commit, subject }, [
    { effect: 'waiting', text: `It has not yet passed on ${step.from}.`, hint: null },
  ]);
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
  if (listed.every(({ tip }) => tip === listed[0]?.tip)) return levelRound(listed, options, io);

  // The machines are asked first, since that is slow: a fix that is pushed meanwhile must take its commit's place.
  const { machines, ...leftOut } = await lookAtMachines(options, io);
  io.emit('step', `Fetching ${git.address}`);
  const withFiles = options.compile !== undefined;
  const stages = await fetchStages(git, listed, { withFiles });
  const { ours, others } = byRepository(machines, git.address, (id) => stages.some(({ commits }) => commits.has(id)));
  if (ours.some(({ acceptance }) => acceptance === 'unchecked')) throw lostList(git);
  const history = historyOf(git, stages);
  const elapsed = stopwatch();
  const verdicts: [Move, PromotionStep][] = [];
  for (const [from, to] of pairsOf(stages)) {
    const move = { from, to, first: stages[0] ?? from };
    const step = await judged(move, ours, options, history);
    verdicts.push([move, withReasons(step, await obstaclesTo(move, ours, git, options, io))]);
  }
  const due = verdicts.flatMap(([, step]) => (step.state === 'promoted' && !options.dryRun ? step : []));
  if (due.length > 0) await options.beforePush?.(due, stages);
  // A canary may have failed during a long compile, whose result is kept for the second look.
  if (!isSecondLook && elapsed() > MAX_REPORT_AGE) return promoteOnce(git, options, io, true);
  const steps: PromotionStep[] = [];
  // The last goes first, or the push before it would replace the tip that it has proved.
  for (const [move, step] of verdicts.reverse()) {
    const pushes = due.includes(step);
    if (pushes) io.emit('step', `Pushing to ${step.to}`);
    steps.unshift(pushes ? await pushed(step, move, git, withFiles) : step);
  }
  return {
    steps: steps.map((step, index) => afterArrival(step, steps[index - 1])),
    ...leftOut,
    otherRepositories: others.map(({ host }) => host),
    stages,
  };
}

/** Whether somebody must hear of a step, even with --quiet. */
export function needsTelling({ state, stuck, warnings }: PromotionStep): boolean {
  return state === 'blocked' || stuck || (state === 'promoted' && warnings.length > 0);
}

/** Trouble at any stage outranks progress at another. */
export function exitCodeOf(steps: readonly PromotionStep[]): number {
  const some = (state: PromotionStep['state']): boolean => steps.some((step) => step.state === state);
  if (some('blocked')) return EXIT.failed;
  return some('waiting') && !some('promoted') ? EXIT.notNow : EXIT.ok;
}
