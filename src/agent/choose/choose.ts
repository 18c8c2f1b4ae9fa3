import type { EncAnswer } from '../../classify/answer.js';
import type { Pin } from '../../contract/hold.js';
import type { RunRecord } from '../../contract/run-record.js';
import type { Puppet } from '../../puppet/setup.js';
import { type Repository, type RepositoryOptions, withRepository } from '../../repo/repository.js';
import { prepareRelease, type Release } from '../../source/git-release.js';
import type { Revision } from '../../source/git-resolve.js';
import { stopwatch } from '../../system/duration.js';
import type { Io } from '../../system/events.js';
import { asFailure, type Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text.js';
import { type ClassificationOptions, classify } from './classifier.js';
import { find, noteOverruled, pinnedWish, unpinnedWish, type WantedOptions, type Wish } from './request.js';

export interface ChooseOptions extends RepositoryOptions, ClassificationOptions, WantedOptions {}

export interface Question {
  puppet?: Puppet;
  pin: Pin | null;
  /** Something that has already gone wrong, so that only a fallback can be applied. */
  trouble?: Failure;
  /** Asked once the commit is known, before anything is fetched for it. */
  skip?: (target: Revision, node: EncAnswer | undefined) => boolean;
}

/** As much as could be settled. With neither `release` nor `problem`, it was skipped. */
export interface Choice {
  wish: Wish;
  node?: EncAnswer;
  target?: Revision;
  release?: Release;
  problem?: Failure;
}

async function settle(choice: Choice, repo: Repository, question: Question, options: ChooseOptions): Promise<void> {
  const { emit } = repo.io;
  const elapsed = stopwatch();
  const { node, problem } = await classify(repo, question, options);
  const usual = unpinnedWish(options, node);
  emit('step', `Fetching ${repo.url}`);
  Object.assign(choice, {
    node,
    wish: question.pin ? await pinnedWish(repo, question.pin, usual, options.offline) : usual,
  });
  if (question.trouble) throw question.trouble;
  // A flag or a pin may be the way out of whatever is wrong with the classifier's own branch.
  if (problem && choice.wish.from !== 'flag' && choice.wish.from !== 'pin') throw problem;
  if (problem) emit('warning', `The classifier ran from its last release. ${problem.message}`);

  choice.target = await find(repo, choice.wish, options.offline);
  noteOverruled(choice.target, choice.wish, node, emit);
  if (question.skip?.(choice.target, node)) return;

  choice.release = await prepareRelease(repo, choice.target, options, true);
  const { branch, commit, subject } = choice.release;
  choice.target = { ...choice.target, commit, tip: choice.release.tip };
  const verb = choice.target.found === 'here' ? 'Using' : 'Fetched';
  emit('done', `${verb} ${branch} at ${shortCommit(commit)} "${subject}" (${elapsed().toFixed(1)} s)`);
}

/** Classifies, fetches, verifies and checks out. The credentials live only in here. A failure comes back as `problem`. */
export async function choose(question: Question, options: ChooseOptions, io: Io): Promise<Choice> {
  const choice: Choice = { wish: unpinnedWish(options) };
  try {
    await withRepository(options, io, (repo) => settle(choice, repo, question, options));
  } catch (error) {
    choice.problem = asFailure(io.signal.aborted ? io.signal.reason : error, 'fetch');
    if (io.signal.aborted) choice.problem = choice.problem.with({ stage: 'fetch' });
  }
  return choice;
}

/** What the record can say once the choice is made. */
export function choiceFacts({ wish, target }: Choice): Partial<RunRecord> {
  const { branch = null, environment = null } = target ?? wish;
  return {
    branch,
    environment,
    branchFrom: wish.from,
    wantedCommit: target?.commit ?? null,
    tipCommit: target?.tip ?? null,
  };
}
