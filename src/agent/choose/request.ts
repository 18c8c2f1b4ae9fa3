import type { EncAnswer } from '../../code/classify/answer.js';
import type { BranchChoice } from '../../code/source/branches.js';
import type { Request, Revision, Source } from '../../code/source/source.js';
import type { SourceOptions } from '../../code/source/with-source.js';
import { holdsOneCommit, type Pin, pinnedMessage } from '../../contract/hold.js';
import { appliedFrom } from '../../state/ledger/ledger.js';
import { readPin } from '../../state/pin.js';
import { ignore } from '../../system/best-effort.js';
import { asFailure, Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text/text.js';
import type { Options, RequestOptions } from '../options.js';
import type { ChoiceContext } from './choice.js';

const PINNED_TO_IT = 'This machine is pinned to it: "papply unpin" ends that.';

/** The first that speaks: a flag or variable, the classifier, the config file, the remote's HEAD. */
export function usualRequest({ asked, configured, ref, refAsked }: RequestOptions, node?: EncAnswer): Request {
  if (asked) return { ...asked, ref: refAsked ? ref : undefined, from: 'flag' };
  if (node?.environment) return { environment: node.environment, ref, from: 'enc' };
  return { ...configured, ref, from: configured ? 'config' : 'default' };
}

/** For a command that applies nothing, the pin counts only if no code is asked for by name. */
export function lookingAhead(options: RequestOptions): RequestOptions {
  const named = options.refAsked || options.dirAsked || options.asked !== undefined;
  return { ...options, ignorePin: options.ignorePin || named };
}

/** The pin that holds the machine on one commit, if there is one. A pin to the branch leaves the commit open. */
export function fixedPin(
  { paths, request }: Options<'paths' | 'request'>,
  branch: string | undefined,
): Pin | undefined {
  const pin = request.ignorePin ? null : readPin(paths);
  return pin && holdsOneCommit(pin, branch) ? pin : undefined;
}

/** Whether a pin to a tag or commit made the request. */
export function isPinnedCode(request: Request | undefined): boolean {
  return request?.from === 'pin' && request.ref !== undefined;
}

/** A push cannot fix a pinned commit that was refused, so the advice must name the pin. */
export function namingPin(refusal: Failure, request: Request): Failure {
  return isPinnedCode(request) && refusal.stage === 'verify' ? refusal.addingHint(PINNED_TO_IT) : refusal;
}

/** A pin outranks flags, and what it names is not in a folder. */
export function refusePinned({ pin }: ChoiceContext, { dir, tried }: SourceOptions): Failure | undefined {
  if (!pin || !dir) return undefined;
  const message = `${pinnedMessage(pin)}, so it applies no folder.`;
  const hint = `End the pin with "papply unpin"${tried ? ', or try the folder with --ignore-pin' : ''}.`;
  return new Failure('settings', message, { hint, noFallback: true });
}

/** A pin of 1.0.0's, or one that was set in an outage, does not say what its name stands for. */
async function kindOf(source: Source, pin: Pin, ref: string): Promise<string | undefined> {
  if (pin.kind) return pin.kind;
  const known = await source.identify(ref).catch(async (error: unknown) => {
    ignore(error);
    // Resolving meets the same failure, and the fallback needs to know what was wanted.
    return (await source.namesOf({ branch: ref, from: 'pin' })) && { kind: 'branch' };
  });
  return known?.kind;
}

/** A pin to a branch replaces the request. One to a tag or commit chooses only the commit. */
async function applyPin(
  { source, io }: ChoiceContext,
  pin: Pin,
  usual: Request,
  configured?: BranchChoice,
): Promise<Request> {
  const { ref } = pin;
  if (ref === null) {
    const hint = 'Set it again with "papply pin REF", or end it with "papply unpin".';
    throw new Failure('settings', 'The pin file is damaged, so papply cannot tell what to apply.', {
      hint,
      noFallback: true,
    });
  }
  io.emit('notice', `${pinnedMessage(pin)}. "papply unpin" ends that.`);
  // A branch keeps the environment that the settings give it.
  const on = (branch: string): Request => {
    const environment = [usual, configured].find((each) => each?.branch === branch)?.environment;
    return { branch, environment, from: 'pin' };
  };
  if ((await kindOf(source, pin, ref)) === 'branch') return on(ref);
  const elsewhere = pin.branch !== undefined && pin.branch !== (await source.namesOf(usual))?.branch;
  return { ...(pin.branch && elsewhere ? on(pin.branch) : usual), ref: pin.commit ?? ref, from: 'pin' };
}

export async function requestFor(
  context: ChoiceContext,
  options: RequestOptions,
  node: EncAnswer | undefined,
): Promise<Request> {
  const usual = usualRequest(options, node);
  return context.pin ? applyPin(context, context.pin, usual, options.configured) : usual;
}

export async function resolveRequest({ source, ledger, io }: ChoiceContext, request: Request): Promise<Revision> {
  if (request.from !== 'pin') return source.resolve(request);
  const revision = await source.resolve(request).catch((error: unknown) => {
    const failure = asFailure(error, 'fetch');
    if (!failure.noFallback || io.signal.aborted) throw failure;
    throw failure.addingHint(PINNED_TO_IT);
  });
  const before = revision.tag && appliedFrom(ledger, source.origin).find(({ tag }) => tag === revision.tag);
  if (before && before.commit !== revision.commit) {
    io.emit(
      'warning',
      `The tag ${revision.tag} has moved from ${shortCommit(before.commit)} to ${shortCommit(revision.commit)}.`,
    );
  }
  // A commit that was accepted for its tag's signature still is.
  const tag = revision.tag ?? appliedFrom(ledger, source.origin).find(({ commit }) => commit === revision.commit)?.tag;
  return { ...revision, tag };
}
