// What does one machine say for or against promoting a commit?

import { type BadChange, isKnownToCarry } from '../contract/bad-change.js';
import type { Hold } from '../contract/hold.js';
import type { Status } from '../contract/status.js';
import { secondsSince } from '../system/time/duration.js';
import { isUnverified, type Listed } from './acceptance.js';
import { skippedEverything } from './evidence.js';
import { followedBranch, hasFailed, type MachineState, progressWith } from './machine-state.js';

/**
 * Where a machine stands with a commit, worst first. One that `blocks` is against it. One that `delays` is at work on it,
 * in trouble, or may be either. One that `abstains` is not at work on it, and can be excused if it never began.
 */
export const EFFECTS = {
  rejected: 'blocks',
  failed: 'blocks',
  unreadable: 'delays',
  unverified: 'delays',
  unreachable: 'delays',
  failing: 'delays',
  soaking: 'delays',
  behind: 'abstains',
  restricted: 'abstains',
  pinned: 'abstains',
  disabled: 'abstains',
  silent: 'abstains',
  missing: 'abstains',
  proved: 'proves',
} as const;
export type PromotionStatus = keyof typeof EFFECTS;

/** The tip of a branch, and what git knows of it. */
export interface Candidate {
  branch: string;
  commit: string;
  /** For how many seconds it must have been good. */
  soak: number;
  /** The tip of the branch that it is to go to. */
  onto: string;
  /** Whether the promotion would bring this commit, and whether an earlier one has. */
  brings(commit: string): boolean;
  isPromoted(commit: string): boolean;
  /** Whether the server still has a commit. */
  exists(commit: string): Promise<boolean>;
  /** When the tip was committed, and whether an address may be that of a mirror. */
  madeAt: string;
  mayBeMirror(repo: string): boolean;
  /** The files of a change, if the tip has it and nothing has answered it. */
  unanswered(change: BadChange): Promise<string[] | undefined>;
}

/** A machine as `promote` sees it. With no status, `outcome` says why. */
export interface PromotionHost extends Listed, Pick<MachineState, 'stale' | 'check' | 'cause' | 'lastActiveAt'> {
  host: string;
  /** Tells it from others with its name. */
  installation?: string;
  outcome: string;
  tooOld?: true;
  /** Another machine has its name; or it is only a file in the store that is nobody's check-in. */
  twin?: boolean;
  stray?: boolean;
  /** It is one of a pool, and went quiet with nothing wrong. */
  departed?: boolean;
  status: Status | null;
  /** Installations that had its name before it. One that is not yet stale may be a twin that has not run since. */
  earlier?: readonly Pick<PromotionHost, 'status' | 'stale' | 'installation'>[];
}

/** What a machine holds against a commit. `cut-off` is for one that has it, and can no longer get code. */
export type Objection =
  { kind: 'failed' | 'cut-off' } | { kind: 'rejected' | 'refresh'; change: BadChange & { resources?: string[] } };

export interface HostStatus extends Listed {
  host: string;
  installation?: string;
  standing: PromotionStatus;
  /** What the standing alone does not say. */
  detail?: string;
  /** The seconds for which the commit has been good on it, if it is good now. */
  soaked?: number;
  /** It will not get any further without a person. */
  stuck?: boolean;
  /** It waits for a time that someone has set. */
  onSchedule?: boolean;
  /** It began to apply something that the promotion would bring, and so may have died of that. */
  began?: boolean;
  objections?: Objection[];
  /** The earlier installations that those are from, if they are not its own. */
  earlier?: string[];
}
type Progress = Omit<HostStatus, 'host'>;

/** A longer wait is no longer the usual one. */
export const PATIENCE = 86_400;
const MAX_MIRROR_LAG = 7 * 86_400;

/** A commit can break papply's own config or keys. The next run then fails before it knows what it wants. */
function isCutOff(status: Status, commit: string): boolean {
  const { current, lastWholeRun: run, running } = status;
  return current?.commit === commit && run?.wantedCommit === null && hasFailed(status) && !run.outageSince && !running;
}

/** The changes that the tip still has. git is asked only about those that `count`, and those known to the machine. */
async function carried(
  kind: 'rejected' | 'refresh',
  changes: readonly BadChange[],
  counts: (change: BadChange) => boolean,
  candidate: Candidate,
): Promise<Objection[]> {
  const objections: Objection[] = [];
  for (const change of changes) {
    const isKnown = isKnownToCarry(candidate.commit, change);
    const files = isKnown || counts(change) ? await candidate.unanswered(change) : undefined;
    if (isKnown || files)
      objections.push({ kind, change: { ...change, base: change.base ?? null, files: files ?? change.files } });
  }
  return objections;
}

async function objectionsOf(status: Status, candidate: Candidate): Promise<Objection[]> {
  const { commit, brings } = candidate;
  const objections = [
    // 1.1.0 never cleared a rejection, so its old ones may be long answered.
    ...(await carried(
      'rejected',
      status.rejected,
      (each) => each.base !== undefined || brings(each.commit),
      candidate,
    )),
    ...(await carried('refresh', status.failedRefreshes, () => true, candidate)),
  ];
  if (objections.length > 0) return objections;
  if (progressWith(commit, status) === 'failed') return [{ kind: 'failed' }];
  return isCutOff(status, commit) ? [{ kind: 'cut-off' }] : [];
}

/** Whether the promotion would bring the change of one of these commits, with nothing that answers it. */
async function bringsAnyOf(commits: readonly string[], candidate: Candidate): Promise<boolean> {
  for (const commit of [...new Set(commits)].filter((each) => !candidate.isPromoted(each)))
    if (await candidate.unanswered({ commit, base: candidate.onto, namedOn: commit })) return true;
  return false;
}

/** A reinstall answers a failure, since the machine may have been at fault. It does not answer a bad change. */
async function earlierObjections(status: Status, stale: boolean, candidate: Candidate): Promise<Objection[]> {
  const objections = (await objectionsOf(status, candidate)).filter((each) =>
    'change' in each ? !candidate.isPromoted(each.change.commit) : !stale,
  );
  if (objections.length > 0 || stale) return objections;
  // Nothing waits for it to try the tip, so a commit that it failed on, or began and is not good on, counts for the tip.
  const { current, evidence } = status;
  const isSettled = evidence.good?.commit === current?.commit;
  const isInDoubt = isSettled ? bringsAnyOf(evidence.failedOn, candidate) : hasBegun(status, candidate);
  return (await isInDoubt) ? [{ kind: 'failed' }] : [];
}

async function hasBegun({ current, evidence }: Status, candidate: Candidate): Promise<boolean> {
  const tried = [current?.commit ?? [], evidence.tried.map(({ commit }) => commit)].flat();
  if (await bringsAnyOf([...tried, ...evidence.failedOn], candidate)) return true;
  // A commit that the server has lost may have been reworded. One from before the last promoted commit is old news.
  const promoted = evidence.tried.findIndex(({ commit }) => candidate.isPromoted(commit));
  const recent = evidence.tried.slice(0, promoted < 0 ? undefined : promoted).map(({ commit }) => commit);
  for (const commit of [current?.commit ?? [], recent].flat()) if (!(await candidate.exists(commit))) return true;
  return false;
}

function held(standing: 'pinned' | 'disabled', { until }: Hold, { lastActiveAt }: PromotionHost): Progress {
  const endsSoon = until !== null && Date.parse(until) - Date.parse(lastActiveAt ?? '') <= PATIENCE * 1000;
  return { standing, stuck: !endsSoon, onSchedule: endsSoon };
}

/** What in its own set-up keeps a machine from proving a commit. */
function restrictionOf(
  { lastWholeRun: run, lastSeen, repo }: Status,
  { branch, commit, soak, madeAt, mayBeMirror }: Candidate,
): string | undefined {
  if (!run) return undefined;
  // Nothing says when a commit was pushed, so its date is trusted only where a mirror could explain it.
  const isLate =
    lastSeen?.branch === branch &&
    lastSeen.commit !== commit &&
    secondsSince(madeAt, Date.parse(lastSeen.at)) > MAX_MIRROR_LAG + soak;
  if (isLate && repo && mayBeMirror(repo)) return 'it sees an older tip, as from a mirror that lags';
  if (run.noop) return 'its runs are no-op';
  if (skippedEverything(run)) return 'its tags match no resource';
  const isFixed = run.wantedCommit && run.wantedCommit !== run.tipCommit && run.wantedCommit !== commit;
  return isFixed && run.branchFrom !== 'pin' && !run.heldBack ? 'it is set to a ref, or offline' : undefined;
}

function soakOf(status: Status, { branch, commit, soak }: Candidate): Progress {
  const streak = status.evidence.good;
  const isUsual = streak?.commit === commit && streak.branch === branch && followedBranch(status) === branch;
  if (!isUsual || progressWith(commit, status) !== 'applied')
    return { standing: 'soaking', detail: status.running ? 'applying it now' : 'no regular run of it yet' };
  const secondsTo = (time: string): number => Math.floor((Date.parse(time) - Date.parse(streak.since)) / 1000);
  const soaked = secondsTo(streak.confirmedAt);
  if (soaked >= soak) return { standing: 'proved', soaked };
  // A poll would have ended the soak, but for the health checks. With only --if-changed, that is so for ever.
  const onlyPolls = status.lastCheckAt !== null && secondsTo(status.lastCheckAt) >= soak + status.interval;
  const detail = 'its health checks need a run without --if-changed';
  return onlyPolls ? { standing: 'restricted', detail, soaked, stuck: true } : { standing: 'soaking', soaked };
}

function progressOf(machine: PromotionHost, status: Status, candidate: Candidate): Progress {
  const { current, waiting, running, disabled, pin, lastWholeRun: run } = status;
  const isOnIt = current?.commit === candidate.commit;
  if (machine.stale) return { standing: 'silent', stuck: true };
  if (disabled) return held('disabled', disabled, machine);
  if (pin) return held('pinned', pin, machine);
  if (hasFailed(status) && !(running && isOnIt)) {
    // A failure with an older tip may be what this one fixes.
    const isAboutToTry = run?.tipCommit && run.tipCommit === run.wantedCommit && run.tipCommit !== candidate.commit;
    return {
      standing: 'failing',
      detail: machine.cause ?? undefined,
      stuck: machine.check.state === 'CRITICAL' && !isAboutToTry,
    };
  }
  const restriction = restrictionOf(status, candidate);
  if (restriction) return { standing: 'restricted', detail: restriction, stuck: true };
  if (isOnIt) return soakOf(status, candidate);
  if (waiting?.reason === 'window') return { standing: 'behind', detail: 'waiting for its window', onSchedule: true };
  return { standing: 'behind', ...(followedBranch(status) === null && { detail: 'its branch is not known yet' }) };
}

/** A machine that has just moved to the branch may not live to say that it follows it. In doubt, a machine counts. */
function mayFollow(status: Status, branch: string): boolean {
  const { current, lastWholeRun: run } = status;
  const follows = followedBranch(status) ?? (run ? null : current?.branch) ?? null;
  if (follows === branch || (current?.branch === branch && !current.good && !current.dir)) return true;
  return follows === null && !run?.dir;
}

/** Holding other commits up would do nothing about a refresh that failed with one that is promoted already. */
function withoutPromoted(status: Status, { isPromoted }: Candidate): Status {
  return { ...status, failedRefreshes: status.failedRefreshes.filter(({ commit }) => !isPromoted(commit)) };
}

/** What a machine holds against the commit, or else what those that had its name before do. */
async function caseAgainst(
  machine: PromotionHost,
  status: Status,
  candidate: Candidate,
): Promise<Omit<Progress, 'standing'> & { objections: Objection[] }> {
  // Until it is accepted, the list is what keeps it from the code.
  const isKeptOut = isUnverified(machine) && status.lastWholeRun?.error?.kind === 'node-list';
  const own = (await objectionsOf(status, candidate)).filter(({ kind }) => !(isKeptOut && kind === 'cut-off'));
  if (own.length > 0)
    return { objections: own, detail: status.disabled ? 'disabled' : status.pin ? 'pinned' : undefined };
  const found = { objections: [] as Objection[], earlier: [] as string[], detail: 'as an earlier installation' };
  for (const { status: old, stale, installation = '' } of machine.earlier ?? []) {
    const objections = old ? await earlierObjections(withoutPromoted(old, candidate), stale, candidate) : [];
    found.objections.push(...objections);
    if (objections.length > 0) found.earlier.push(installation);
  }
  return found;
}

/** Undefined for a machine that follows something else, is not accepted or has left its pool, and has nothing against the commit. */
export async function promotionStatusOf(machine: PromotionHost, candidate: Candidate): Promise<HostStatus | undefined> {
  const { host, outcome, tooOld } = machine;
  if (!machine.status) {
    const standing = (['missing', 'unreachable'] as const).find((each) => each === outcome) ?? 'unreadable';
    return { host, standing, stuck: true, ...(tooOld && { detail: 'it needs a newer papply' }) };
  }
  const status = withoutPromoted(machine.status, candidate);
  const against = await caseAgainst(machine, status, candidate);
  if (against.objections.length > 0)
    return {
      host,
      standing: against.objections.some(({ kind }) => kind === 'rejected') ? 'rejected' : 'failed',
      ...against,
    };
  if (machine.acceptance === 'other-key') return { host, standing: 'unverified', stuck: true };
  if (isUnverified(machine) || !mayFollow(status, candidate.branch)) return undefined;
  const progress = progressOf(machine, status, candidate);
  const began = EFFECTS[progress.standing] === 'abstains' && (await hasBegun(status, candidate));
  return machine.departed && !began ? undefined : { host, ...progress, began };
}
