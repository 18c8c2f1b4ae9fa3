import type { NodeDescription } from '../../../contract/node.js';
import type { Catalog } from '../../../puppet/compile/catalog.js';
import type { Reply } from '../../../puppet/compile/compiler.js';
import { coreTypeHint, unwrapError } from '../../../puppet/compile-failure.js';
import type { ErrorInfo } from '../../../system/failure.js';
import { clip } from '../../../system/text/text.js';
import { legacyFactsHint } from '../saved-facts/read.js';
import { compareCatalogs } from './compare.js';
import { anyIn, type Differences, NO_DIFFERENCES } from './differences.js';
import type { DiffContext } from './parameters.js';
import type { Pair } from './trees.js';

/** `broken` is HEAD's doing, and `already-broken` is not. One that is `mended` had no catalog to compare with. */
export type NodeState = 'unchanged' | 'changed' | 'broken' | 'already-broken' | 'mended';

export interface NodeDiff extends Differences {
  node: string;
  state: NodeState;
  /** Why a run of HEAD would fail. */
  error: ErrorInfo | null;
  /** Why a run of BASE would, for a node that is already broken or is mended. */
  baseError: ErrorInfo | null;
}

const FAULTS_LISTED = 5;

export function faultsOf({ answer, error }: Reply<Catalog>): string[] {
  return answer?.faults ?? [error ?? ''];
}

/** An edit elsewhere in a file moves the line of an old fault or warning. */
export function withoutPosition(message: string): string {
  return message.replace(/, (line|column): \d+/g, '');
}

function errorFrom(faults: readonly string[], { mask }: DiffContext, hint?: string): ErrorInfo {
  const more = faults.length > FAULTS_LISTED ? [`… and ${faults.length - FAULTS_LISTED} more.`] : [];
  const lines = faults.slice(0, FAULTS_LISTED).map((fault) => clip(unwrapError(mask(fault)), 2000));
  const message = [...lines, ...more].join('\n');
  return { stage: 'compile', message, hint: coreTypeHint(message) ?? hint ?? null };
}

/** What a change does to one node. */
export function diffNode(node: NodeDescription, { base, head }: Pair<Reply<Catalog>>, context: DiffContext): NodeDiff {
  const differences =
    base.answer && head.answer ? compareCatalogs({ base: base.answer, head: head.answer }, context) : NO_DIFFERENCES;
  const result = (state: NodeState, error: ErrorInfo | null = null, baseError: ErrorInfo | null = null): NodeDiff => {
    return { node: node.certname, state, error, baseError, ...differences };
  };
  const [old, now] = [faultsOf(base), faultsOf(head)];
  if (now.length === 0) {
    return base.answer
      ? result(anyIn(differences) ? 'changed' : 'unchanged')
      : result('mended', null, errorFrom(old, context));
  }
  const known = new Set(old.map(withoutPosition));
  const newFaults = base.answer ? now.filter((fault) => !known.has(withoutPosition(fault))) : [];
  if (newFaults.length > 0) return result('broken', errorFrom(newFaults, context));
  const hint = head.answer ? undefined : legacyFactsHint(node);
  return result('already-broken', errorFrom(now, context, hint), errorFrom(old, context));
}
