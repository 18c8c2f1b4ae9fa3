import type { NodeDescription } from '../../../contract/node.js';
import type { Catalog } from '../../../puppet/compile/catalog.js';
import type { Cause, Reply } from '../../../puppet/compile/compiler.js';
import { coreTypeHint, unwrapError } from '../../../puppet/compile-failure.js';
import type { ErrorInfo } from '../../../system/failure.js';
import { clip } from '../../../system/text/text.js';
import { compareCatalogs } from './compare.js';
import { anyIn, type Differences, NO_DIFFERENCES } from './differences.js';
import type { DiffContext } from './parameters.js';
import type { Pair } from './trees.js';

/**
 * `broken` is HEAD's doing, `already-broken` is that of older code, and `not-compared` is the set-up's.
 * One that is `mended` had no catalog to compare with.
 */
export type NodeState = 'unchanged' | 'changed' | 'broken' | 'already-broken' | 'not-compared' | 'mended';

export interface NodeDiff extends Differences {
  node: string;
  state: NodeState;
  /** `none` if HEAD gave no catalog, and `empty` if neither side's has a resource. */
  catalog: 'compiled' | 'empty' | 'none';
  /** Why a run of HEAD would fail, or why there is no telling. */
  error: ErrorInfo | null;
  /** The same for BASE, unless that is fine or beside the point. */
  baseError: ErrorInfo | null;
}

/** A failure that comes before Puppet, such as the classifier's, has a hint of its own. */
export type SideReply = Reply<Catalog> & { hint?: string | null };

const FAULTS_LISTED = 5;

const HINTS: Record<Cause, string> = {
  module: 'Check the name. If the machines have that module outside the repository, install it here too.',
  library: "Install that library for Puppet's Ruby here.",
  file: 'If the machines have that file or program, provide it here too.',
  facts: 'Save the facts again with their legacy facts, as "papply facts" does.',
  classifier: 'Check that the classifier works here.',
  system: 'Check that the services which the code contacts work from here, and try again.',
  crash: 'Check that there is enough memory, or lower --jobs. Otherwise look for a function that makes Ruby exit.',
  timeout: 'Look for a function that waits for something that is unreachable from here.',
  placeholder: 'This may be the code, or the placeholder for a secret. "papply plan" can tell.',
};

/** These say nothing of the side that they strike. With any other cause, a side that does better shows that the code decides. */
const BY_CHANCE: readonly Cause[] = ['system', 'crash', 'timeout', 'placeholder'];

export function faultsOf({ answer, error }: Reply<Catalog>): string[] {
  return answer?.faults ?? [error ?? ''];
}

/** An edit elsewhere in a file moves the line of an old fault or warning. */
export function withoutPosition(message: string): string {
  return message.replace(/, (line|column): \d+/g, '');
}

/** What is left of a fault when it is the same one: each Ruby has its objects at other addresses. */
function essenceOf(fault: string): string {
  return withoutPosition(unwrapError(fault)).replace(/0x[\da-f]{8,}/g, '');
}

export function isEmpty({ resources }: Catalog): boolean {
  return resources.every(({ container, exported }) => container && !exported);
}

function errorFrom(reply: SideReply, { mask }: DiffContext, faults = faultsOf(reply)): ErrorInfo {
  const more = faults.length > FAULTS_LISTED ? [`… and ${faults.length - FAULTS_LISTED} more.`] : [];
  const lines = faults.slice(0, FAULTS_LISTED).map((fault) => clip(unwrapError(mask(fault)), 2000));
  const message = [...lines, ...more].join('\n');
  const hint = reply.hint ?? coreTypeHint(message) ?? (reply.cause && HINTS[reply.cause]);
  return { stage: 'compile', message, hint: hint ?? null };
}

function judge({ base, head }: Pair<SideReply>, context: DiffContext): Pick<NodeDiff, 'state'> & Partial<NodeDiff> {
  const byChance = ({ cause }: SideReply): boolean => BY_CHANCE.some((each) => each === cause);
  const baseError = base.answer ? null : errorFrom(base, context);
  const faults = faultsOf(head);
  if (faults.length === 0) {
    if (byChance(base)) return { state: 'not-compared', error: baseError, baseError };
    return { state: base.answer ? 'unchanged' : 'mended', baseError };
  }
  const error = errorFrom(head, context);
  if (byChance(head) || byChance(base) || (head.cause && base.cause))
    return { state: 'not-compared', error, baseError };
  const known = new Set(faultsOf(base).map(essenceOf));
  const newFaults = faults.filter((fault) => !known.has(essenceOf(fault)));
  if (newFaults.length > 0) return { state: 'broken', error: errorFrom(head, context, newFaults), baseError };
  return { state: 'already-broken', error, baseError: errorFrom(base, context) };
}

export function withoutFacts(node: string, why: Omit<ErrorInfo, 'stage'>): NodeDiff {
  const error: ErrorInfo = { stage: 'fetch', ...why };
  return { node, state: 'not-compared', catalog: 'none', error, baseError: null, ...NO_DIFFERENCES };
}

/** What a change does to one node. */
export function diffNode(node: NodeDescription, { base, head }: Pair<SideReply>, context: DiffContext): NodeDiff {
  const differences =
    base.answer && head.answer ? compareCatalogs({ base: base.answer, head: head.answer }, context) : NO_DIFFERENCES;
  const { state, error = null, baseError = null } = judge({ base, head }, context);
  const empty = [base, head].every(({ answer }) => !answer || isEmpty(answer));
  return {
    node: node.certname,
    state: state === 'unchanged' && anyIn(differences) ? 'changed' : state,
    catalog: head.answer ? (empty ? 'empty' : 'compiled') : 'none',
    error,
    baseError,
    ...differences,
  };
}
