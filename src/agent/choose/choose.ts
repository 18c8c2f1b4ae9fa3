import type { EncAnswer } from '../../code/classify/answer.js';
import type { Release, Request, Revision } from '../../code/source/source.js';
import { withSource } from '../../code/source/with-source.js';
import { folderState, publicFacts } from '../../contract/folder.js';
import { rejectionOf } from '../../contract/hold.js';
import type { Puppet } from '../../puppet/setup.js';
import { lastTipOf } from '../../state/ledger/ledger.js';
import type { Ledger, ReleaseRef } from '../../state/ledger/shape.js';
import { readLedger, updateLedger } from '../../state/ledger/store.js';
import { readPin } from '../../state/pin.js';
import type { Io } from '../../system/events.js';
import { asFailure, Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text/text.js';
import { stopwatch } from '../../system/time/duration.js';
import { closedUntil } from '../../system/time/window.js';
import { noteNewList } from '../collected.js';
import type { Options } from '../options.js';
import type { Choice, ChoiceContext, ReadyChoice } from './choice.js';
import { classifierFailure, classify, pushBehindClassifier } from './classifier.js';
import { type Held, type Holds, heldBack, heldNotice, holdsUnder } from './held-back.js';
import { noteAgentEnvironment, noteOverruled } from './notices.js';
import { isPinnedCode, namingPin, refusePinned, requestFor, resolveRequest, usualRequest } from './request.js';
import { review } from './review.js';
import type { CodeVersion } from './skip.js';

type ChooseOptions = Options<'paths' | 'source' | 'request' | 'node' | 'policy'>;

export interface ChoiceInputs {
  puppet?: Puppet;
  /** With this, nothing is chosen. */
  configFailure?: Failure;
  /** With this, only a fallback can be applied. */
  stateFailure?: Failure;
  holds?: Holds;
  /** Set for a run that is no no-op. */
  isReal?: boolean;
  /** Asked once the commit is known, before anything is fetched for it. */
  skip?: (revision: CodeVersion, node: EncAnswer | undefined) => boolean;
}

/** What a step gives, or why it failed. */
function orFailure<T>(step: Promise<T>, { signal }: Io): Promise<T | Failure> {
  return step.catch((error: unknown) =>
    signal.aborted ? asFailure(signal.reason, 'fetch').with({ stage: 'fetch' }) : asFailure(error, 'fetch'),
  );
}

function preparedText(release: Release, found: Revision['found']): string {
  const { branch, environment, commit, subject, folder } = release;
  if (folder) return `Using ${folder.path}${folderState(publicFacts(release))} as ${environment}`;
  return `${found === 'here' ? 'Using' : 'Fetched'} ${branch} at ${shortCommit(commit)} "${subject}"`;
}

/** A release from an earlier address cannot be reopened from this one, so its commit is fetched again. */
async function reopenHeld({ source }: ChoiceContext, stay: ReleaseRef): Promise<Release> {
  if (stay.url === source.origin) return source.reopen(stay);
  const { branch, environment, commit } = stay;
  return source.prepare(await source.resolve({ branch, environment, ref: commit, from: 'config' }), false);
}

/** Only a pin, or a name for another commit than the tip, may take a machine back past a signed commit. */
async function prepareWanted(
  { source }: ChoiceContext,
  ledger: Ledger,
  { request, revision }: Pick<ReadyChoice, 'request' | 'revision'>,
): Promise<Release> {
  const release = await source.prepare(revision, true);
  const isNamed = request.ref !== undefined && (request.from === 'pin' || revision.commit !== revision.tip);
  const last = isNamed ? undefined : lastTipOf(ledger, release);
  if (last) await source.refuseMovedBack?.({ ...revision, commit: release.commit }, last);
  return release;
}

/** The release that is due: the wanted one, or the one that the machine stays on. */
async function prepareRelease(
  context: ChoiceContext,
  wanted: Pick<ReadyChoice, 'request' | 'node' | 'revision'>,
  { skip }: ChoiceInputs,
  elapsed: () => number,
): Promise<Choice> {
  const { source, holds, io } = context;
  const { request, node, revision } = wanted;
  // A pinned commit is applied whatever it has, and must need no server.
  const reviewing = isPinnedCode(request) ? undefined : context.review?.(revision);
  const ledger = reviewing ? await orFailure(reviewing, io) : context.ledger;
  if (ledger instanceof Failure) return { kind: 'failed', ...wanted, failure: ledger };
  const judge = async (): Promise<Held | undefined> =>
    holds && heldBack(revision, source.origin, ledger, holdsUnder(request, holds));
  const held = await orFailure(judge(), io);
  if (held instanceof Failure) return { kind: 'failed', ...wanted, failure: held };
  const stay = held && {
    ...held.stay,
    ...(held.stay.branch === revision.branch && { environment: revision.environment }),
  };
  if (skip?.(stay ?? revision, node)) return { kind: 'skip', request, revision, held };
  if (held?.reason) io.emit('notice', heldNotice(revision, held, ledger).join('\n'));

  const release = await orFailure(stay ? reopenHeld(context, stay) : prepareWanted(context, ledger, wanted), io);
  if (release instanceof Failure) return { kind: 'failed', ...wanted, held, failure: namingPin(release, request) };
  // Someone may have pushed meanwhile.
  const { commit, tip, folder } = stay ? revision : release;
  const fetched = { ...wanted, revision: { ...revision, commit, tip, folder } };
  const mayBeHeld = ledger.rejected.length + ledger.failedRefreshes.length > 0;
  if (commit !== revision.commit && mayBeHeld) return prepareRelease(context, fetched, {}, elapsed);
  io.emit('done', `${preparedText(release, held?.reason ? 'here' : revision.found)} (${elapsed().toFixed(1)} s)`);
  return { kind: 'ready', ...fetched, release, held };
}

/** Later runs go by this classifier, so a command that only looks ahead must not let in one that they would hold back. */
function keepClassifier(
  release: Release,
  { io }: ChoiceContext,
  { isReal }: ChoiceInputs,
  { paths, source, policy }: ChooseOptions,
): void {
  const ledger = readLedger(paths);
  const waits = ledger.classifier && (rejectionOf(ledger, release.commit) || closedUntil(policy.window, new Date()));
  if (!source.tried && (isReal || !waits)) updateLedger(paths, { kind: 'classified', release }, io.emit);
}

async function chooseFrom(context: ChoiceContext, inputs: ChoiceInputs, options: ChooseOptions): Promise<Choice> {
  const { puppet, stateFailure, skip } = inputs;
  const { source, io } = context;
  const elapsed = stopwatch();
  const pinned = refusePinned(context, options.source);
  if (pinned) return { kind: 'failed', failure: pinned };

  let home: Revision | undefined;
  const onClassifierCommit = (revision: Revision): void => {
    home = revision;
  };
  const failedAtClassifier = async (failure: Failure, request: Request, node?: EncAnswer): Promise<Choice> => {
    return { kind: 'failed', request, node, failure, revision: await pushBehindClassifier(context, home, request) };
  };
  const classified = await orFailure(classify({ ...context, onClassifierCommit }, puppet, options), io);
  if (classified instanceof Failure) return failedAtClassifier(classified, usualRequest(options.request));
  const { node } = classified;
  if (classified.release) keepClassifier(classified.release, context, inputs, options);

  io.emit('step', source.step);
  const request = await orFailure(requestFor(context, options.request, node), io);
  if (request instanceof Failure)
    return { kind: 'failed', request: usualRequest(options.request, node), node, failure: request };
  if (stateFailure) return { kind: 'failed', request, node, failure: stateFailure };
  const outdated = classifierFailure(classified, request, io.emit);
  if (outdated) return failedAtClassifier(outdated, request, node);

  const revision = await orFailure(resolveRequest(context, request), io);
  if (revision instanceof Failure) return { kind: 'failed', request, node, failure: revision };
  // Whichever commit is applied, it gets the newest list.
  const own = source.membership && (await orFailure(source.membership(skip?.(revision, node) ? 'poll' : 'newest'), io));
  if (own instanceof Failure) return { kind: 'failed', request, node, revision, failure: own };
  if (own) await noteNewList(own, options, io);
  noteOverruled(revision, request, node, io.emit);
  const choice = await prepareRelease(context, { request, node, revision }, { skip }, elapsed);
  if (puppet && choice.kind !== 'skip') noteAgentEnvironment(revision, request, puppet, io.emit);
  return choice;
}

/** Classifies, fetches, verifies and checks out. The credentials live only in here. It needs the lock. */
export async function chooseRelease(inputs: ChoiceInputs, options: ChooseOptions, io: Io): Promise<Choice> {
  const { configFailure, holds } = inputs;
  if (configFailure) return { kind: 'failed', failure: configFailure.with({ noFallback: true }) };
  const ledger = readLedger(options.paths);
  const pin = options.request.ignorePin ? null : readPin(options.paths);
  return withSource(options, ledger, io, (source) => {
    const reviewed = (revision: Revision): Promise<Ledger> => review(revision, source, options.paths, io.emit);
    return chooseFrom({ source, ledger, pin, holds, review: reviewed, io }, inputs, options);
  });
}
