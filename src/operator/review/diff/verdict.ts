import type { NodeDescription } from '../../../contract/node.js';
import type { Catalog } from '../../../puppet/compile/catalog.js';
import type { Reply } from '../../../puppet/compile/compiler.js';
import { causeIn } from '../../../puppet/compile-failure.js';
import { coreTypeHint } from '../../../puppet/core-types.js';
import type { ErrorInfo } from '../../../system/failure.js';
import { clip } from '../../../system/text/text.js';
import { legacyFactsHint } from '../nodes/read.js';
import { compareCatalogs } from './compare.js';
import { anyIn, type Differences, NO_DIFFERENCES } from './differences.js';
import type { Viewer } from './parameters.js';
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

function errorFrom(faults: readonly string[], { mask }: Viewer, hint?: string): ErrorInfo {
  const more = faults.length > FAULTS_LISTED ? [`… and ${faults.length - FAULTS_LISTED} more.`] : [];
  const lines = faults.slice(0, FAULTS_LISTED).map((fault) => clip(causeIn(mask(fault)), 2000));
  const message = [...lines, ...more].join('\n');
  return { stage: 'compile', message, hint: coreTypeHint(message) ?? hint ?? null };
}

/** What a change does to one node. */
export function judge(node: NodeDescription, { base, head }: Pair<Reply<Catalog>>, viewer: Viewer): NodeDiff {
  const differences =
    base.answer && head.answer ? compareCatalogs({ base: base.answer, head: head.answer }, viewer) : NO_DIFFERENCES;
  const result = (state: NodeState, error: ErrorInfo | null = null, baseError: ErrorInfo | null = null): NodeDiff => {
    return { node: node.certname, state, error, baseError, ...differences };
  };
  const [old, now] = [faultsOf(base), faultsOf(head)];
  if (now.length === 0) {
    return base.answer
      ? result(anyIn(differences) ? 'changed' : 'unchanged')
      : result('mended', null, errorFrom(old, viewer));
  }
  const known = new Set(old.map(withoutPosition));
  const fresh = base.answer ? now.filter((fault) => !known.has(withoutPosition(fault))) : [];
  if (fresh.length > 0) return result('broken', errorFrom(fresh, viewer));
  return result(
    'already-broken',
    errorFrom(now, viewer, head.answer ? undefined : legacyFactsHint(node)),
    errorFrom(old, viewer),
  );
}
