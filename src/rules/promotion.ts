// What does one machine say for or against promoting a commit?
import { rejectionOf } from '../contract/hold.js';
import type { Status } from '../contract/status.js';
import { followedBranch, hasFailed, progressWith } from './machine-state.js';

/**
 * What a machine can say of a commit, worst first. One that `blocks` is against it. One that `delays` is still at work
 * on it, or in trouble. One that `abstains` says nothing of it, and only those can be excused.
 */
export const EFFECTS = {
  rejected: 'blocks',
  failed: 'blocks',
  'cut-off': 'blocks',
  failing: 'delays',
  applying: 'delays',
  polling: 'delays',
  soaking: 'delays',
  behind: 'abstains',
  unconfirmed: 'abstains',
  window: 'abstains',
  'fixed-ref': 'abstains',
  noop: 'abstains',
  pinned: 'abstains',
  disabled: 'abstains',
  silent: 'abstains',
  'too-old': 'abstains',
  missing: 'abstains',
  unreadable: 'abstains',
  unreachable: 'abstains',
  'unknown-branch': 'abstains',
  proved: 'proves',
} as const;
export type PromotionStatus = keyof typeof EFFECTS;

/** The tip of a branch, and for how many seconds it must have been good. */
export interface Candidate {
  branch: string;
  commit: string;
  soak: number;
}

export interface HostStatus {
  host: string;
  standing: PromotionStatus;
  /** The seconds for which the commit has been good on it, if it is good now. */
  soaked?: number;
}

/** A machine as `promote` sees it. With no status, `outcome` and `tooOld` say why. */
export interface PromotionHost {
  host: string;
  outcome: string;
  tooOld?: true;
  status: Status | null;
  stale: boolean;
}

/** A commit can break papply's own config or keys. The next run then fails before it knows what it wants. */
function isCutOff(status: Status, commit: string): boolean {
  const { current, lastWholeRun: run } = status;
  return current?.commit === commit && run?.wantedCommit === null && hasFailed(status) && !run.outageSince;
}

function whyNotGood({ current, waiting, running, lastWholeRun: run }: Status, commit: string): PromotionStatus {
  if (running && current?.commit === commit) return 'applying';
  if (run?.noop) return 'noop';
  if (current?.commit === commit) return 'unconfirmed';
  if (waiting?.reason === 'window') return 'window';
  return run?.wantedCommit && run.wantedCommit !== run.tipCommit && run.branchFrom !== 'pin' ? 'fixed-ref' : 'behind';
}

function ofFollower(status: Status, stale: boolean, candidate: Candidate): Omit<HostStatus, 'host'> {
  if (isCutOff(status, candidate.commit)) return { standing: 'cut-off' };
  if (stale) return { standing: 'silent' };
  if (status.disabled) return { standing: 'disabled' };
  if (status.pin) return { standing: 'pinned' };
  if (hasFailed(status)) return { standing: 'failing' };
  const { branch, commit } = candidate;
  const streak = status.evidence.good;
  if (progressWith(commit, status) !== 'applied' || streak?.commit !== commit || streak.branch !== branch)
    return { standing: whyNotGood(status, commit) };
  const secondsTo = (time: string): number => Math.floor((Date.parse(time) - Date.parse(streak.since)) / 1000);
  const soaked = secondsTo(streak.confirmedAt);
  if (soaked >= candidate.soak) return { standing: 'proved', soaked };
  // A poll would have ended the soak, but for the health checks. With only --if-changed, that is so for ever.
  const onlyPolls = status.lastCheckAt !== null && secondsTo(status.lastCheckAt) >= candidate.soak;
  return { standing: onlyPolls ? 'polling' : 'soaking', soaked };
}

/** Undefined for a machine that follows something else, and has nothing against the commit. */
export function promotionStatusOf(
  { host, outcome, status, stale, tooOld }: PromotionHost,
  candidate: Candidate,
): HostStatus | undefined {
  if (!status) {
    const standing = (['missing', 'unreachable'] as const).find((each) => each === outcome);
    return { host, standing: standing ?? (tooOld ? 'too-old' : 'unreadable') };
  }
  if (rejectionOf(status, candidate.commit)) return { host, standing: 'rejected' };
  if (progressWith(candidate.commit, status) === 'failed') return { host, standing: 'failed' };
  const branch = followedBranch(status);
  if (branch === candidate.branch) return { host, ...ofFollower(status, stale, candidate) };
  if (branch !== null || status.lastWholeRun?.dir) return undefined;
  return { host, standing: 'unknown-branch' };
}
