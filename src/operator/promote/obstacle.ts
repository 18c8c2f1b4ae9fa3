import type { PromotionHost } from '../../rules/promotion.js';
import type { Io } from '../../system/events.js';
import type { StageBranch } from './branches.js';
import type { OperatorGit } from './operator-git.js';

/** Why a commit may not be promoted. */
export interface Obstacle {
  reason: string;
  hint: string | null;
  /** Set if a server was out of reach, so that asking again may give another answer. */
  outage?: true;
}

export interface Stages {
  from: StageBranch;
  to: StageBranch;
}

/** Both stages must have been fetched with their files. */
export type CompileCheck = (
  git: OperatorGit,
  stages: Stages,
  machines: readonly PromotionHost[],
  io: Io,
) => Promise<Obstacle | undefined>;
