import { isDeepStrictEqual } from 'node:util';
import type { NodeDescription } from '../../contract/node.js';
import { clip } from '../../system/text/text.js';
import { type CatalogEntry, type Entry, refOf, type Shared } from './entry.js';
import { pick, shapeOf } from './facts.js';

/** A refused resource keeps its `old` form, so that no collector loses it. */
export function makeEntry(node: NodeDescription, compiled: CatalogEntry, shared: Shared, old?: Entry): Entry {
  const { refused, resources, usesSecrets: _, ...rest } = compiled;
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

/** `other` was compiled with other placeholders for the secrets. What differs comes from one, such as a password's hash. */
export function withoutDerived(entry: CatalogEntry, other: CatalogEntry | undefined): CatalogEntry {
  const twins = new Map(other?.resources.map((each) => [refOf(each), each]));
  const resources = entry.resources.flatMap((resource) => {
    const twin = twins.get(refOf(resource));
    if (isDeepStrictEqual(resource, twin)) return resource;
    if (!twin || resource.exported) return [];
    const same = Object.entries(resource.parameters).filter(([name, value]) =>
      isDeepStrictEqual(value, twin.parameters[name]),
    );
    return { ...resource, parameters: Object.fromEntries(same) };
  });
  const left = new Set(resources.map(refOf));
  const refused = entry.resources
    .filter((each) => !left.has(refOf(each)))
    .map(({ type, title }) => ({ type, title, why: 'it is worked out from a secret' }));
  const digest = refused.length === 0 ? entry.digest : undefined;
  return { ...entry, resources, digest, refused: [...entry.refused, ...refused] };
}

export function refusalText({ why, ...resource }: CatalogEntry['refused'][number]): string {
  return `${clip(refOf(resource), 200)} cannot go on the node list, since ${clip(why, 500)}.`;
}

export const REFUSAL_HINT =
  'Mend the code or the fact. Every machine can read the list, so have the collector look up any secret.';
