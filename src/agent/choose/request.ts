import type { EncAnswer } from '../../classify/answer.js';
import type { Pin } from '../../contract/hold.js';
import { describeHold } from '../../contract/hold.js';
import type { BranchFrom } from '../../contract/run-record.js';
import type { Repository } from '../../repo/repository.js';
import { type BranchChoice, environmentName } from '../../source/branches.js';
import { commitHere, locate, locateHere, type Revision, refsHere, type Wanted } from '../../source/git-resolve.js';
import { readMemory } from '../../state/memory.js';
import type { Emit } from '../../system/events.js';
import { asFailure, Failure } from '../../system/failure.js';
import { passOver } from '../../system/passed-over.js';

export interface WantedOptions {
  asked?: BranchChoice;
  configured?: BranchChoice;
  ref?: string;
  /** Whether `ref` is from a flag or variable, not from the config file. */
  refAsked?: boolean;
  offline: boolean;
}

export interface Wish extends Wanted {
  from: BranchFrom;
}

/** The first that speaks: a flag or variable, the classifier, the config file, the remote's HEAD. */
export function unpinnedWish({ asked, configured, ref, refAsked }: WantedOptions, node?: EncAnswer): Wish {
  if (asked) return { ...asked, ref: refAsked ? ref : undefined, from: 'flag' };
  if (node?.environment) return { environment: node.environment, ref, from: 'enc' };
  return { ...configured, ref, from: configured ? 'config' : 'default' };
}

/** A pin to a branch replaces the wish. One to a tag or commit chooses only the commit. */
export async function pinnedWish(repo: Repository, pin: Pin, usual: Wish, offline: boolean): Promise<Wish> {
  const { ref } = pin;
  if (ref === null) {
    throw new Failure('settings', `The pin file ${repo.paths.pin} is damaged, so papply cannot tell what to apply.`, {
      hint: 'Set it again with "papply pin REF", or end it with "papply unpin".',
      noFallback: true,
    });
  }
  repo.io.emit('notice', `This machine is pinned to ${ref} (${describeHold(pin)}). "papply unpin" ends that.`);
  const here = await refsHere(repo);
  const local = offline || (!here.branches.has(ref) && (await commitHere(repo, ref)));
  // If the remote cannot be asked, `find` meets the same failure, and the fallback needs to know what was wanted.
  const refs = local ? here : ((await repo.list('all').catch(passOver)) ?? here);
  return refs.branches.has(ref) ? { branch: ref, from: 'pin' } : { ...usual, ref, from: 'pin' };
}

/** The commit that a wish means. A pin to a commit that is here needs no network: it is how a rollback is made. */
export async function find(repo: Repository, wish: Wish, offline: boolean): Promise<Revision> {
  try {
    if (offline) return await locateHere(repo, wish);
    const rollback = wish.from === 'pin' && wish.ref && (await commitHere(repo, wish.ref));
    const here = rollback && (await locateHere(repo, wish).catch(passOver));
    if (!here) return await locate(repo, wish);
    // A commit that was accepted for its tag's signature still is.
    return {
      ...here,
      tag: here.tag ?? readMemory(repo.paths).applied.find(({ commit }) => commit === here.commit)?.tag,
    };
  } catch (error) {
    const failure = asFailure(error, 'fetch');
    if (wish.from !== 'pin' || !failure.noFallback || repo.io.signal.aborted) throw failure;
    throw failure.with({
      hint: `${failure.hint ?? ''} This machine is pinned to it: "papply unpin" ends that.`.trim(),
    });
  }
}

/** Says so when the classifier was overruled. */
export function noteOverruled(target: Revision, wish: Wish, node: EncAnswer | undefined, emit: Emit): void {
  if (!node?.environment || wish.from === 'enc' || environmentName(node.environment) === target.environment) return;
  const by = wish.from === 'pin' ? 'the pin' : 'a flag';
  emit(
    'notice',
    `The classifier chose the environment ${node.environment}, but ${by} overrules it with ${target.environment}.`,
  );
}

/** Says so when a flag has taken the machine off the branch that scheduled runs apply. */
export function noteOneOff(
  target: Revision,
  wish: Wish,
  options: WantedOptions,
  node: EncAnswer | undefined,
  emit: Emit,
): void {
  const usual = unpinnedWish({ ...options, asked: undefined }, node);
  const name = usual.branch ?? usual.environment;
  if (wish.from !== 'flag' || !name || name === target.branch || environmentName(name) === target.environment) return;
  emit(
    'notice',
    `Scheduled runs will go back to ${name}. To stay on ${target.branch}, run: papply pin ${target.branch}`,
  );
}
