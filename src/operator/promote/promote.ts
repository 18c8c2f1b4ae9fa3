import { requireGit } from '../../code/git/git.js';
import { withScratch } from '../../state/scratch.js';
import type { Io } from '../../system/events.js';
import { follow } from './follow.js';
import { operatorGit } from './operator-git.js';
import { exitCodeOf, promoteOnce, type Round, type RoundOptions } from './round.js';

export interface PromoteOptions extends RoundOptions {
  /** Without it, the origin of the checkout that the command is in. */
  repo?: string;
  /** For how many seconds to follow a commit. */
  wait?: number;
}

/** Moves each stage's tip on to the next, if it is proved. It keeps nothing, and returns the exit code. */
export async function promote(options: PromoteOptions, onRound: (round: Round) => void, io: Io): Promise<number> {
  await requireGit('papply', 'fetch', io);
  return withScratch(io.emit, async (scratch) => {
    const git = await operatorGit(options.repo, scratch, io);
    const once = (): Promise<Round> => promoteOnce(git, options, io);
    if (options.wait !== undefined) return follow(once, options.wait, onRound, io);
    const round = await once();
    onRound(round);
    return exitCodeOf(round.steps);
  });
}
