import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { EncAnswer } from '../../code/classify/answer.js';
import { askClassifier, type Classifier } from '../../code/classify/ask.js';
import { looksLikeCommit } from '../../code/git/refs.js';
import type { Release, Request, Revision, Source } from '../../code/source/source.js';
import { rejectionOf } from '../../contract/hold.js';
import { certnameOf, classifierEnvironment, configuredClassifier, type Puppet } from '../../puppet/setup.js';
import { appliedFrom, fallbackOf, isOn, lastApplied, lastGoodRelease } from '../../state/ledger/ledger.js';
import type { ReleaseRef } from '../../state/ledger/shape.js';
import { ignore } from '../../system/best-effort.js';
import type { Emit, Io } from '../../system/events.js';
import { asFailure, type Failure } from '../../system/failure.js';
import { isWebUrl } from '../../system/web/url.js';
import type { NodeOptions, Options, RequestOptions } from '../options.js';
import type { ChoiceContext } from './choice.js';

export interface Classification {
  node?: EncAnswer;
  /** The release that was prepared for a classifier inside the repository. */
  release?: Release;
  /** Why such a classifier had to run from an old release instead. */
  failure?: Failure;
}

/** The classifier of a commit that is held back is held back with it. */
function heldBackHome({ source, ledger, pin, holds }: ChoiceContext, wanted: Revision): ReleaseRef | undefined {
  const isRejected = (commit: string): boolean => !holds?.ignoreRejected && Boolean(rejectionOf(ledger, commit));
  if (!holds || !(isRejected(wanted.commit) || (holds.closedUntil && !pin))) return undefined;
  const candidates = [fallbackOf(ledger, source.origin, wanted.branch), ledger.classifier];
  return (
    candidates.find(
      (each) => each?.url === source.origin && each.branch === wanted.branch && !isRejected(each.commit),
    ) ?? undefined
  );
}

/** The release of the configured branch. With none configured, of the remote's HEAD, or else of the branch asked for. */
async function newestHome(
  context: ChoiceContext,
  path: string,
  { asked, configured }: RequestOptions,
): Promise<Release> {
  const { source } = context;
  const prepare = async (request: Request): Promise<Release> => {
    const revision = await source.resolve(request);
    const ledger = (await context.review?.(revision)) ?? context.ledger;
    const kept = heldBackHome({ ...context, ledger }, revision);
    if (!kept) context.onClassifierCommit?.(revision);
    const home = kept && (await source.reopen(kept));
    if (home && existsSync(join(home.dir, path))) return home;
    const release = await source.prepare(revision, false);
    const last = isOn(ledger.classifier, release) ? ledger.classifier?.commit : undefined;
    if (last && !rejectionOf(ledger, last))
      await source.refuseMovedBack?.({ ...revision, commit: release.commit }, last);
    return release;
  };
  if (configured || !asked) return prepare({ ...configured, from: configured ? 'config' : 'default' });
  const head = await prepare({ from: 'default' }).catch((error: unknown) => {
    if (!asFailure(error, 'fetch').noFallback) throw error;
    return ignore(error);
  });
  return head && existsSync(join(head.dir, path)) ? head : prepare({ ...asked, from: 'flag' });
}

/** The release that a rollback goes back to. Its own classifier is used, since the newer one may be what broke. */
export async function rolledBackTo(
  { source, ledger, pin }: Pick<ChoiceContext, 'ledger' | 'pin'> & { source: Pick<Source, 'origin' | 'reopen'> },
  path: string,
): Promise<Release | undefined> {
  if (!pin?.ref || pin.kind === 'branch') return undefined;
  const ref = pin.commit ?? pin.ref;
  const applied = appliedFrom(ledger, source.origin).find(
    ({ commit, tag }) => tag === ref || (looksLikeCommit(ref) && commit.startsWith(ref)),
  );
  // On another branch than the classifier's, a file of that name is not the one that classified it.
  if (!applied || (ledger.classifier && ledger.classifier.branch !== applied.branch)) return undefined;
  const release = await source.reopen(applied);
  return existsSync(join(release.dir, path)) ? release : undefined;
}

/** The release that a classifier inside the repository runs from. */
async function homeOf(
  context: ChoiceContext,
  path: string,
  options: RequestOptions,
): Promise<Classification & { home: Release }> {
  const pinned = await rolledBackTo(context, path);
  if (pinned) return { home: pinned };
  try {
    const release = await newestHome(context, path, options);
    return { home: release, release };
  } catch (error) {
    const { source, ledger } = context;
    const failure = asFailure(error, 'fetch');
    const last = [ledger.classifier, lastApplied(ledger), lastGoodRelease(ledger)].find(
      (each) => each?.url === source.origin && !rejectionOf(ledger, each.commit),
    );
    const home = last && !failure.noFallback ? await source.reopen(last).catch(ignore) : undefined;
    if (!home) throw failure;
    return { home, failure };
  }
}

/** The classifier's program or URL, with any arguments. */
export function classifierOf({ enc }: NodeOptions, puppet: Puppet | undefined): string[] {
  return enc ? [enc] : (puppet && configuredClassifier(puppet)) || [];
}

export function isInRepository(program: string): boolean {
  return !isWebUrl(program) && !isAbsolute(program);
}

/** Finds the release that a classifier inside the repository runs from. */
export type FindHome = (path: string) => Promise<Classification & { home: ClassifierHome }>;
export type ClassifierHome = Pick<Release, 'branch' | 'dir' | 'folder'> & { commit?: string };

/** Asks the classifier about this machine, if there is one. Nothing may be applied without its answer. */
export function classify(
  context: ChoiceContext,
  puppet: Puppet | undefined,
  options: Options<'request' | 'node'>,
): Promise<Classification> {
  return classifyFrom((path) => homeOf(context, path, options.request), puppet, options, context.io);
}

/** As `classify`, for a command that fetches nothing. */
export async function classifyFrom(
  findHome: FindHome,
  puppet: Puppet | undefined,
  options: Options<'node'>,
  io: Io,
): Promise<Classification> {
  const [program, ...args] = classifierOf(options.node, puppet);
  if (!program) return {};
  const askAbout = async (classifier: Classifier): Promise<EncAnswer> => {
    const certname = options.node.certname ?? (puppet ? await certnameOf(puppet, io.signal) : hostname().toLowerCase());
    return askClassifier(classifier, certname, options.node, io);
  };
  try {
    const env = classifierEnvironment(puppet);
    if (!isInRepository(program))
      return { node: await askAbout(isWebUrl(program) ? { url: program } : { program, args, env }) };
    const { home, ...found } = await findHome(program);
    const name = `${program} (${home.folder ? `in ${home.folder.path}` : `on ${home.branch}`})`;
    const { dir, branch, commit } = home;
    const answer = await askAbout({ program: join(dir, program), args, env, cwd: dir, name });
    return { ...found, node: { ...answer, home: commit ? { branch, commit } : undefined } };
  } catch (error) {
    throw asFailure(error, 'fetch').with({ noFallback: true });
  }
}

/** A flag or a pin may be the way out of whatever is wrong with the classifier's own branch. */
export function classifierFailure({ failure }: Classification, { from }: Request, emit: Emit): Failure | undefined {
  if (!failure || (from !== 'flag' && from !== 'pin')) return failure;
  emit('warning', `The classifier ran from its last release. ${failure.message}`);
  return undefined;
}

/**
 * The push that a run was after, if it failed at the classifier of the very branch that the machine is on. The record has
 * to name it, or a rollback would blame the commit before it.
 */
export async function pushBehindClassifier(
  { source, ledger, pin }: ChoiceContext,
  home: Revision | undefined,
  request: Request,
): Promise<Revision | undefined> {
  const last = lastApplied(ledger);
  if (!home || home.branch !== last?.branch || home.commit === last.commit) return undefined;
  if (request.ref || (pin && pin.ref !== home.branch)) return undefined;
  const names = await source.namesOf(request).catch(ignore);
  return names?.branch === home.branch ? { ...home, ...names } : undefined;
}
