import type { ChoiceContext } from '../../agent/choose/choice.js';
import { classifierOf, classify, isInRepository } from '../../agent/choose/classifier.js';
import { heldBack, heldNotice, holdsNow, holdsUnder } from '../../agent/choose/held-back.js';
import { lookingAhead, refusePinned, requestFor, resolveRequest } from '../../agent/choose/request.js';
import type { Options } from '../../agent/options.js';
import type { EncAnswer } from '../../code/classify/answer.js';
import { borrowCache } from '../../code/git/repository.js';
import { signaturesRequired } from '../../code/git/signature.js';
import { needsInstall } from '../../code/release/puppetfile.js';
import { requireR10k } from '../../code/release/r10k.js';
import type { Release, Request, Revision } from '../../code/source/source.js';
import { withSource } from '../../code/source/with-source.js';
import { folderState, publicFacts } from '../../contract/folder.js';
import { pinnedMessage } from '../../contract/hold.js';
import type { Membership } from '../../node-list/membership.js';
import { checkLayout, environmentDir } from '../../puppet/layout.js';
import type { Puppet } from '../../puppet/setup.js';
import { readLedger } from '../../state/ledger/store.js';
import type { Paths } from '../../state/paths.js';
import { readPin } from '../../state/pin.js';
import type { Emit, Io } from '../../system/events.js';
import { asFailure, type Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text/text.js';
import { anyFailed, type CheckResult, failedBy, ok, runCheck, skipped, warning } from './finding.js';

type SourceCheckOptions = Options<'paths' | 'source' | 'request' | 'node' | 'layout' | 'policy'>;

export interface SourceReport {
  remote: CheckResult[];
  classifier: CheckResult[];
  branch: CheckResult[];
  /** In the scratch state. */
  release?: Release;
  membership?: Membership | Failure;
}

const CHOSEN_BY = { flag: 'a flag', pin: 'the pin', enc: 'the classifier', config: 'the config', default: 'HEAD' };

async function checkRemote({ source, io }: ChoiceContext): Promise<CheckResult> {
  io.emit('step', `Asking ${source.origin}`);
  const { size } = (await source.list()).branches;
  return ok(`${source.origin} answers, and has ${size} ${size === 1 ? 'branch' : 'branches'}`);
}

async function checkFolder(context: ChoiceContext, options: SourceCheckOptions): Promise<CheckResult> {
  const { source, io } = context;
  io.emit('step', `Reading ${source.origin}`);
  const pinned = refusePinned(context, options.source);
  if (pinned) throw pinned;
  await source.resolve({ from: 'default' });
  return ok(`The folder ${options.source.dir} can be read`);
}

async function checkClassifier(
  context: ChoiceContext,
  puppet: Puppet | undefined,
  options: SourceCheckOptions,
  reachable: boolean,
): Promise<{ checked: CheckResult; node?: EncAnswer }> {
  const [name] = classifierOf(options.node, puppet);
  if (!name) return { checked: ok('None is set') };
  if (!reachable && isInRepository(name)) return { checked: skipped(`${name} is in the repository.`) };
  const { node, failure } = await classify(context, puppet, options);
  if (failure) throw failure;
  const named = node?.environment ? `the environment ${node.environment}` : 'no environment';
  return { checked: ok(`${name} answers, and names ${named}`), node };
}

/** What would keep a run from that commit. A closed window is as it should be, and a rejection is not. */
function checkHolds(
  { source, ledger }: ChoiceContext,
  request: Request,
  wanted: Revision,
  options: SourceCheckOptions,
): CheckResult[] {
  const holds = holdsNow(options);
  const held = holds && heldBack(wanted, source.origin, ledger, holdsUnder(request, holds));
  if (!held?.reason) return [];
  const [message, hint] = heldNotice(wanted, held, ledger);
  return [held.reason === 'window' ? ok(message) : warning(message, hint)];
}

async function checkBranch(
  context: ChoiceContext,
  node: EncAnswer | undefined,
  puppet: Puppet | undefined,
  options: SourceCheckOptions,
): Promise<Pick<SourceReport, 'branch' | 'release'>> {
  const { source, io } = context;
  io.emit('step', `Fetching ${source.origin}`);
  const request = await requestFor(context, options.request, node);
  const wanted = await resolveRequest(context, request);
  const release = await source.prepare(wanted, false);
  const branch = await runCheck(() => {
    checkLayout(release, options.layout, node?.hasClasses ?? false, puppet);
    if (needsInstall(environmentDir(release, options.layout), options.source.puppetfile)) requireR10k();
    const signed = signaturesRequired(options.source) ? ', signed,' : '';
    const { folder, environment } = release;
    if (folder) return ok(`${folder.path}${folderState(publicFacts(release))} is the environment ${environment}`);
    const code = `${release.branch} at ${shortCommit(release.commit)}${signed}`;
    return ok(`${code} is the environment ${release.environment} (from ${CHOSEN_BY[request.from]})`);
  });
  branch.push(...(await runCheck(() => checkHolds(context, request, wanted, options))));
  const pin = readPin(options.paths);
  if (pin) branch.push(warning(`${pinnedMessage(pin)}.`, 'To follow its usual branch again:', 'papply unpin'));
  return { branch, release };
}

/** Takes the steps of a run up to the checkout, with `scratch` as the state directory. */
export async function checkSource(
  puppet: Puppet | undefined,
  options: SourceCheckOptions,
  scratch: Paths,
  outer: Io,
): Promise<SourceReport> {
  const unknownHostKeys: CheckResult[] = [];
  // A run's notices would speak of the scratch state as if it were kept.
  const emit: Emit = (kind, text, facts) => {
    if (kind === 'step' || kind === 'debug') return outer.emit(kind, text);
    if (facts?.about !== 'first-contact') return;
    const hint = 'A run will trust the first key that it sees. To be sure of the server, set known-hosts.';
    unknownHostKeys.push(warning(`The host key of ${facts.host} (${facts.key}) is not on file yet.`, hint));
  };
  const io = { ...outer, emit };
  const ledger = readLedger(options.paths);
  const pin = lookingAhead(options.request).ignorePin ? null : readPin(options.paths);
  // Modules are not installed: r10k would take minutes with no cache.
  const lightly = { paths: scratch, source: { ...options.source, offline: false, puppetfile: 'never' as const } };
  const { dir } = options.source;
  await borrowCache(options.source, options.paths, scratch, io);

  const report = await withSource(lightly, ledger, io, async (source): Promise<SourceReport> => {
    const context = { source, ledger, pin, io };
    const remote = await runCheck(() => (dir ? checkFolder(context, options) : checkRemote(context)));
    const { checked, node } = await checkClassifier(context, puppet, options, !anyFailed(remote)).catch(
      (error: unknown) => ({ checked: failedBy(error), node: undefined }),
    );
    const classifier = [checked];
    const lacking = (what: string): SourceReport => ({ remote, classifier, branch: [skipped(`It needs ${what}.`)] });
    if (anyFailed(remote)) return lacking(dir ? 'the folder' : 'the remote');
    if (anyFailed(classifier)) return lacking("the classifier's answer");
    const found = await checkBranch(context, node, puppet, options).catch((error: unknown) => ({
      branch: [failedBy(error)],
    }));
    const membership = await source.membership?.('newest').catch((error: unknown) => asFailure(error, 'fetch'));
    return { remote, classifier, ...found, membership };
  });
  return { ...report, remote: [...report.remote, ...unknownHostKeys] };
}
