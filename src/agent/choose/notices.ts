import type { EncAnswer } from '../../code/classify/answer.js';
import { type BranchChoice, environmentName } from '../../code/source/branches.js';
import { rememberedRefs } from '../../code/source/git-source.js';
import type { Request, Revision } from '../../code/source/source.js';
import type { Puppet } from '../../puppet/setup.js';
import { readFollowing } from '../../state/evidence.js';
import { lastApplied } from '../../state/ledger/ledger.js';
import { readLedger } from '../../state/ledger/store.js';
import { readPin } from '../../state/pin.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import type { Options } from '../options.js';
import type { ReadyChoice } from './choice.js';
import { heldBack, heldNotice, holdsNow, holdsUnder } from './held-back.js';
import { usualRequest } from './request.js';

/** Says so when the classifier was overruled. */
export function noteOverruled(revision: Revision, request: Request, node: EncAnswer | undefined, emit: Emit): void {
  if (!node?.environment || request.from === 'enc' || environmentName(node.environment) === revision.environment)
    return;
  const by = request.from === 'pin' ? 'the pin' : 'a flag';
  emit(
    'notice',
    `The classifier chose the environment ${node.environment}, but ${by} overrides it with ${revision.environment}.`,
  );
}

/** An agent asked for the environment in puppet.conf, unless the classifier named one. papply does not. */
export function noteAgentEnvironment(
  { branch, environment, folder }: Revision,
  { from }: Request,
  puppet: Puppet,
  emit: Emit,
): void {
  const named = puppet.conf.agent?.environment ?? puppet.conf.main?.environment;
  if (!named || named === environment || (from !== 'config' && from !== 'default')) return;
  const fact = `${puppet.paths.config} names the environment ${named}, but papply uses ${environment}.`;
  const advice = `Remove it there, or put "environment: ${named}" in papply's config.`;
  const code = [
    `Then "branch: ${branch}" keeps today's code under that name.`,
    `With no "branch", papply follows the branch of that name, which must exist.`,
  ];
  emit('warning', [fact, advice, ...(folder ? [] : code)].join('\n'));
}

/** The branch or environment that scheduled runs ask for, if anything names one. */
function usualCode(node: EncAnswer | undefined, { paths, request }: Options<'paths' | 'request'>): BranchChoice {
  const { branch, namedBy } = readFollowing(paths) ?? {};
  // The settings may have changed since the last run, but a flag in the schedule outranks them.
  const asked = branch && namedBy === 'schedule' ? { branch } : undefined;
  const usual = usualRequest({ ...request, asked }, node);
  return usual.branch || usual.environment ? usual : { branch: (namedBy === 'settings' && branch) || undefined };
}

/** Says so when a flag by hand has taken the machine off the branch that scheduled runs apply, and returns that. */
export function noteOneOff(
  { request, node, release, held }: ReadyChoice,
  options: Options<'paths' | 'request'>,
  emit: Emit,
): string | null {
  if (request.from !== 'flag' || release.folder || held?.reason) return null;
  const usual = usualCode(node, options);
  const name = usual.branch ?? usual.environment ?? rememberedRefs(readLedger(options.paths), release.url).head;
  const { branch, environment } = release;
  if (!name || name === branch || (!usual.branch && environmentName(name) === environment)) return null;
  emit('notice', `Scheduled runs will go back to ${name}. To stay on ${branch}, run: papply pin ${branch}`);
  return name;
}

/** Says that a folder which was tried will not stay, and returns what the machine goes back to, if anything. */
export function noteTrialEnds(
  node: EncAnswer | undefined,
  options: Options<'paths' | 'request' | 'source'>,
  emit: Emit,
): string | null {
  const { paths, source } = options;
  const usual = usualCode(node, options);
  const before = lastApplied(readLedger(paths));
  const branch = readPin(paths)?.ref ?? usual.branch ?? usual.environment ?? before?.branch;
  const name = source.repo ? (branch ?? 'the repository') : (source.usualDir ?? before?.folder?.path ?? before?.branch);
  if (name) emit('notice', `Scheduled runs will go back to ${name}.\nTo pause them, run: papply disable --for 1h`);
  return name || null;
}

/** A plan shows the wanted commit, so it says when a run would leave that waiting. */
export function noteWouldWait(
  { request, revision, release }: ReadyChoice,
  options: Options<'paths' | 'source' | 'policy'>,
  emit: Emit,
): void {
  const holds = holdsNow(options);
  const ledger = readLedger(options.paths);
  const held = holds && orUndefined(() => heldBack(revision, release.url, ledger, holdsUnder(request, holds)));
  if (held?.reason) emit('notice', heldNotice(revision, held, ledger).join('\n'));
}
