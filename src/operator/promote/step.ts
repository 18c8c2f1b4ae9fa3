// What becomes of the tip of one stage: every reason that keeps it from the next, and what its proof leaves open.
import { type BadChange, badChangeKey } from '../../contract/bad-change.js';
import { type History, unansweredIn } from '../../rules/bad-change.js';
import type { Candidate, PromotionHost } from '../../rules/promotion.js';
import { shellJoin } from '../../system/process/shell.js';
import { remembering } from '../../system/remembering.js';
import { plural } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';
import type { FetchedBranch, StageBranch } from './branches.js';
import { type HostVerdict, type ProofRequired, verdictOn } from './proof.js';
import type { Reason } from './reasons.js';
import { failingNotes, type Remarks, remarksOn } from './remarks.js';
import { looksAlike } from './same-repository.js';

/** One stage, the next, and the first of all, where every change has to come in. */
export interface Move {
  from: FetchedBranch;
  to: FetchedBranch;
  first: FetchedBranch;
}

export interface PromotionStep extends Remarks {
  from: string;
  to: string;
  commit: string;
  subject: string | null;
  state: 'promoted' | 'level' | 'waiting' | 'blocked';
  /** One reason a line. */
  reason: string;
  /** What to do about them. */
  hint: string | null;
  /** Each reason with its own hint. */
  reasons: Reason[];
  /** Whether it waits for something that will not come by itself. */
  stuck: boolean;
  /** Set if it is blocked only because a server was out of reach. */
  outage?: true;
  hosts: HostVerdict[];
}

export function level(
  from: StageBranch & { subject?: string },
  to: StageBranch,
  machines: readonly PromotionHost[],
): PromotionStep {
  const reason = `${to.name} is up to date with ${from.name}.`;
  return {
    from: from.name,
    to: to.name,
    commit: from.tip,
    subject: from.subject ?? null,
    state: 'level',
    reason,
    hint: null,
    reasons: [],
    stuck: false,
    hosts: [],
    warnings: [],
    notes: failingNotes(to, machines),
  };
}

/** The same step, held up by these too. The worst reason decides its state. */
export function withReasons({ outage, ...step }: PromotionStep, more: readonly Reason[]): PromotionStep {
  const all = [...step.reasons, ...more];
  if (all.length === 0) return step;
  const [blocking, stuck, waiting] = ['blocked', 'stuck', 'waiting'].map((effect) =>
    all.filter((each) => each.effect === effect),
  ) as [Reason[], Reason[], Reason[]];
  const reasons = [...blocking, ...stuck, ...waiting];
  const lines = (texts: readonly (string | null)[]): string => [...new Set(texts)].filter(Boolean).join('\n');
  return {
    ...step,
    state: blocking.length > 0 ? 'blocked' : 'waiting',
    reason: lines(reasons.map(({ text }) => text)),
    hint: lines(reasons.map(({ hint }) => hint)) || null,
    reasons,
    stuck: blocking.length === 0 && stuck.length > 0,
    ...(blocking.length > 0 && blocking.every((each) => each.outage) && { outage: true }),
  };
}

/** Why the later branch cannot be fast-forwarded, if it cannot. */
export function divergence({ from, to, first }: Move): Reason[] {
  if (from.commits.has(to.tip)) return [];
  const own = [...to.commits].filter((commit) => !from.commits.has(commit));
  const lack = `${to.name} has ${plural(own.length, 'commit')} that ${from.name} lacks`;
  if (first.commits.has(to.tip))
    return [{ effect: 'waiting', text: `${lack}, until ${first.name} is promoted.`, hint: null }];
  const commands = [
    ['git', 'fetch', 'origin'],
    ['git', 'switch', '--detach', `origin/${first.name}`],
    ['git', 'merge', `origin/${to.name}`],
    ['git', 'push', 'origin', `HEAD:${first.name}`],
  ];
  const hint = [
    // With the stages in the wrong order, these commands would put unproved commits on the last one.
    `If ${to.name} is the earlier stage, name it first. Otherwise, since papply never forces or merges, merge ${to.name} into ${first.name}, and the result is promoted once it passes:`,
    ...commands.map((words) => `  ${shellJoin(words)}`),
  ];
  return [{ effect: 'blocked', text: `${lack}.`, hint: hint.join('\n') }];
}

function candidateFor({ from, to }: Move, soak: number, history: History): Candidate {
  // Many machines have the same rejections.
  const unanswered = remembering((change: BadChange) => unansweredIn(from.tip, change, history), badChangeKey);
  return {
    branch: from.name,
    commit: from.tip,
    madeAt: from.madeAt,
    soak,
    onto: to.tip,
    unanswered,
    exists: async (commit) => (await history.find(commit)) !== undefined,
    mayBeMirror: (repo) => !looksAlike(repo, from.address),
    brings: (commit) => from.commits.has(commit) && !to.commits.has(commit),
    isPromoted: (commit) => to.commits.has(commit),
  };
}

/** Its state is `promoted` if nothing that the machines or the history say is against that. */
export async function judged(
  move: Move,
  machines: readonly PromotionHost[],
  demands: ProofRequired,
  history: History,
): Promise<PromotionStep> {
  const { from, to } = move;
  const { soak } = demands;
  const unmoved = level(from, to, machines);
  if (from.tip === to.tip) return unmoved;
  // The later branch is ahead, so there is nothing to prove.
  if (to.commits.has(from.tip)) return withReasons(unmoved, divergence(move));
  const { reasons, hosts, canaries } = await verdictOn(candidateFor(move, soak, history), machines, demands);
  const { warnings, notes } = remarksOn(move, canaries, machines);
  const count = plural(hosts.filter(({ standing }) => standing === 'proved').length, 'machine');
  const reason = `It has been good on ${count}${soak > 0 ? ` for at least ${formatDuration(soak)}` : ''}.`;
  const proved: PromotionStep = {
    ...unmoved,
    state: 'promoted',
    reason,
    hosts,
    warnings,
    notes: [...notes, ...unmoved.notes],
  };
  return withReasons(proved, [...divergence(move), ...reasons]);
}
