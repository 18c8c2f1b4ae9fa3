import type { NodeDescription } from '../../contract/node.js';
import { type CatalogEntry, type Entry, refOf, type Shared } from './entry.js';
import { pick, shapeOf } from './facts.js';

/** A refused resource keeps its `old` form, so that no collector loses it. */
export function makeEntry(node: NodeDescription, compiled: CatalogEntry, shared: Shared, old?: Entry): Entry {
  const { refused, resources, ...rest } = compiled;
  const refs = new Set(refused.map(refOf));
  const all = [...resources, ...(old?.resources.filter((each) => refs.has(refOf(each))) ?? [])];
  return {
    ...rest,
    resources: all.sort((one, other) => (refOf(one) < refOf(other) ? -1 : 1)),
    environment: node.environment ?? 'production',
    extensions: node.trusted.extensions,
    facts: pick(node.facts, shapeOf(shared.facts)),
    kept: shared.resources,
  };
}

export function refusalText({ why, ...resource }: CatalogEntry['refused'][number]): string {
  return `${refOf(resource)} cannot go on the node list, since ${why}.`;
}

export const REFUSAL_HINT = 'Every machine can read the list. Have the collector look a secret up itself.';
